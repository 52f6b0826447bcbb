# The study of the K-transform paper, as written and under the default recipe: its Tables 1 and 2.
# It wants a cluster; ktransform_cpu.yaml does not. docs/guides/papers.md explains both.

size: paper
seeds: 10
final_models: false
measures: [presets]

# This one cannot be downloaded. Give the place of your copy, or add --config 'without=[docc10]'.
corpora:
  docc10: {path: null}

folds: 5

grids:
  official:
    datasets: [audiomnist, speech_commands_v1, fsdkaggle2018]
    protocols: [official]
  birds:
    datasets: [birdvox]
    protocols: [random]
  clicks:
    datasets: [docc10]
    protocols: [random]
    systems:
      - morlet_linear_clicks
      - ktransform_linear_clicks
      - sinc_linear_clicks
      - lmorlet_linear_clicks
      - morlet_nonlinear_clicks
      - ktransform_nonlinear_clicks
      - sinc_nonlinear_clicks
      - lmorlet_nonlinear_clicks
      - morlet_joint_clicks
      - ktransform_joint_clicks
      - sinc_joint_clicks
      - lmorlet_joint_clicks

recipes: [default, paper]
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

# A clip of DOCC10 lasts 41 ms at 200 kHz, so its frames and kernels are far shorter than those of speech.
definitions:
  morlet_linear_clicks: {base: morlet_linear, frontend: &clicks {hop_ms: 0.32, f_min: 2000}}
  ktransform_linear_clicks: {base: ktransform_linear, frontend: &short {hop_ms: 0.32, f_min: 2000, sigma_t_ms: 0.16}}
  sinc_linear_clicks: {base: sinc_linear, frontend: *clicks}
  lmorlet_linear_clicks: {base: lmorlet_linear, frontend: *clicks}
  morlet_nonlinear_clicks: {base: morlet_nonlinear, frontend: *clicks}
  ktransform_nonlinear_clicks: {base: ktransform_nonlinear, frontend: *short}
  sinc_nonlinear_clicks: {base: sinc_nonlinear, frontend: *clicks}
  lmorlet_nonlinear_clicks: {base: lmorlet_nonlinear, frontend: *clicks}
  morlet_joint_clicks: {base: morlet_joint, frontend: *clicks}
  ktransform_joint_clicks: {base: ktransform_joint, frontend: *short}
  sinc_joint_clicks: {base: sinc_joint, frontend: *clicks}
  lmorlet_joint_clicks: {base: lmorlet_joint, frontend: *clicks}
