# The study of the dual-stream paper, at the paper's size: Tables 2 to 10 and Figures 2 to 12.
# It wants a GPU; dual_stream_cpu.yaml does not. docs/guides/papers.md explains both.

size: paper
folds: 5
datasets: [ravdess]
protocols: [random]

# These two cannot be downloaded. Give the places of your copies, or add --config 'without=[tedlium,css10]'.
corpora:
  tedlium: {path: null}
  css10: {path: null}

grids:
  proposed:
    systems: [dual_stream]
    measures: [importance, anatomy]
  as_written:
    systems: [dual_stream, dual_stream_no_rl]
    recipes: [paper]
  baselines:
    systems: [dual_stream, svm, mlp, cnn_lstm]
    protocols: [random, speaker]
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
  # Their labels are clusters of the model's own inputs, and no emotions.
  clusters:
    datasets: [tedlium, css10, librispeech]
    systems: [dual_stream]
