# The K-transform paper's front-ends and heads on FSDD. Each of its six speakers is tested in turn.

datasets: [fsdd]
protocols: [speaker]
folds: 6
seeds: 6
measures: []
final_models: false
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
