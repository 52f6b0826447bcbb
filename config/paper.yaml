# The grids of all three papers, at full size. docs/guides/papers.md explains how to run them:
#
#   snakemake --profile config/profiles/slurm --configfile config/paper.yaml
#
# Five corpora cannot be downloaded. Give the places of your copies below, or go on without them:
#
#   ... --config 'without=[nspl,iemocap,docc10,tedlium,css10]'
#
# It needs the extras `hdf5`, for BirdVox, and `opensmile` and `pretrained`, for the reference rows.

cluster:
  gpu_partition: gpu
  cpu_partition: null  # the cluster's default one
  account: null
  gpu_option: gpus  # --gpus=1; or gres, for --gres=gpu:1

corpora:
  # Ten folds give the LFST paper's 80/10/10.
  emodb: {folds: 10}
  iemocap: {folds: 10, path: null}
  # NSPL-CRISE is private: its manifest is a table with the columns file, label and speaker.
  nspl: {folds: 10, manifest: null, reader: table, sample_rate: 8000}
  docc10: {path: null}
  tedlium: {path: null}
  css10: {path: null}

size: paper
device: cuda
protocols: [random]
folds: 5
final_models: false
measuring:
  robustness: {datasets: [ravdess]}

grids:
  # Learnable fractional superlets: Table 3, as written and as it works best, reference rows,
  # robustness and the ablations.
  lfst:
    datasets: [nspl, iemocap, emodb]
    systems: [stft, morlet, superlet, leaf, lfst]
    recipes: [paper, default]
    seeds: 10
  lfst_unseen_speakers:
    datasets: [emodb]
    protocols: [speaker]
    systems: [stft, morlet, superlet, leaf, lfst, opensmile, whisper, whisper_fast, whisper_adapted, lfst_whisper]
    seeds: 10
    measures: [cost, example, robustness]
  lfst_references:
    datasets: [nspl, iemocap, emodb]
    systems: [opensmile, whisper, lfst_whisper]
    seeds: 10
  lfst_ablations:
    datasets: [nspl, iemocap, emodb]
    systems:
      - lfst_no_kappa
      - lfst_no_laht
      - lfst_no_film
      - lfst_frozen_grid
      - lfst_frozen_orders
      - lfst_frozen
    seeds: 10
  lfst_steps:
    datasets: [emodb]
    systems:
      - lfst_step1_training
      - lfst_step2_logarithm
      - lfst_step3_bands
      - lfst_step4_blocks
      - lfst_step5_cycles
    seeds: 10

  # The K-transform: Tables 1 and 2.
  ktransform: &ktransform
    datasets: [audiomnist, speech_commands_v1, fsdkaggle2018]
    protocols: [official]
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
    recipes: [default, paper]
    learning_rates: [0.0002, 0.001, 0.005]
    seeds: 10
    measures: [presets]
  ktransform_birds:
    <<: *ktransform
    datasets: [birdvox]
    protocols: [random]
  ktransform_clicks:
    <<: *ktransform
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

  # The dual-stream transformer: Tables 2 to 10.
  dual_stream:
    datasets: [ravdess]
    systems: [dual_stream]
    measures: [importance, anatomy]
  dual_stream_as_written:
    datasets: [ravdess]
    systems: [dual_stream, dual_stream_no_rl]
    recipes: [paper]
  dual_stream_baselines:
    datasets: [ravdess]
    protocols: [random, speaker]
    systems: [dual_stream, svm, mlp, cnn_lstm]
  dual_stream_ablations:
    datasets: [ravdess]
    systems:
      - dual_stream_temporal
      - dual_stream_spectral
      - dual_stream_no_rl
      - dual_stream_no_gan
      - dual_stream_oversampled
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
  dual_stream_clusters:
    datasets: [tedlium, css10, librispeech]
    systems: [dual_stream]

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
