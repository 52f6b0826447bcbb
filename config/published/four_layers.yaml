# The dual-stream paper's ablations with its four layers, and with their residual branches at full strength.

# A name of its own keeps these cells apart from those of the same systems with one layer.
corpora:
  ravdess_deep: {reader: ravdess}
datasets: [ravdess_deep]
protocols: [random]
measures: []
final_models: false
model: {layers: 4, branch_scale: null, cross_attention_rate: 1}

grids:
  components:
    systems:
      - dual_stream
      - dual_stream_temporal
      - dual_stream_spectral
      - dual_stream_no_rl
      - dual_stream_no_gan
      - dual_stream_oversampled
  families:
    systems:
      - dual_stream_no_wavelet
      - dual_stream_no_mfcc
      - dual_stream_no_formant
      - dual_stream_no_pitch
      - dual_stream_no_vad
