# The grid of the K-transform paper, small enough for a CPU: four front-ends, three heads and three
# learning rates on the spoken digits of FSDD. docs/guides/papers.md explains it.

datasets: [fsdd]
# As the published cells of `fsdd_clean` have it: whole clips, and no degraded audio.
recipe: clean
corpora:
  fsdd: {speech: false}  # For a copy of your own, add `path: corpora/fsdd`.
protocols: [official]
seeds: 1
final_models: false
measures: [presets]

learning_rates: [0.0002, 0.001, 0.005]
systems:
  - morlet_linear
  - ktransform_linear
  - sinc_linear
  - lmorlet_linear
  - morlet_nonlinear
  - ktransform_nonlinear
  - sinc_nonlinear
  - lmorlet_nonlinear
  - morlet_joint
  - ktransform_joint
  - sinc_joint
  - lmorlet_joint
