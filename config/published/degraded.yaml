# Three front-ends under STEE, trained on degraded audio, beside the systems of defaults.yaml.

datasets: [emodb]
protocols: [speaker]
systems: [stft, logmel, lfst]
measures: [robustness]
final_models: false
# As the published cells have it. The recipe `default` is faster.
model: {band_stride: 1}
training: {optimiser: adamw, epochs: 50, learning_rate: 0.0025}
