# The dual-stream paper's study on RAVDESS, at a size for a CPU. docs/guides/papers.md explains it.

folds: 5
datasets: [ravdess]
# As the published cells of `ravdess_clean` have it: whole clips, and no degraded audio.
recipe: clean
corpora:
  ravdess: {speech: false}  # For a copy of your own, add `path: corpora/ravdess`.
protocols: [random]
final_models: false
measures: []

grids:
  proposed:
    systems: [dual_stream]
    measures: [cost, importance, anatomy]
  baselines:
    systems: [svm, mlp, cnn_lstm]
    measures: [cost]
  components:
    systems:
      - dual_stream_temporal
      - dual_stream_spectral
      - dual_stream_no_rl
      - dual_stream_no_gan
      - dual_stream_oversampled
  families:
    systems:
      - dual_stream_no_wavelet
      - dual_stream_no_mfcc
      - dual_stream_no_lpc
      - dual_stream_no_formant
      - dual_stream_no_pitch
      - dual_stream_no_vad
      - dual_stream_no_energy
      - dual_stream_no_zcr
      - dual_stream_no_spectral
      - dual_stream_no_chroma
