# The GAN where it can help: half of RAVDESS's classes keep a tenth of their training clips.

corpora:
  ravdess_rare:
    reader: ravdess
    rare_labels: {calm: 0.1, sad: 0.1, fearful: 0.1, surprised: 0.1}
datasets: [ravdess_rare]
protocols: [random]
# Without added examples, the loss weights each class by its inverse frequency.
systems: [dual_stream, dual_stream_oversampled, dual_stream_no_gan, dual_stream_unweighted]
definitions:
  dual_stream_unweighted: {base: dual_stream_no_gan, training: {class_balance: false}}
measures: []
final_models: false
