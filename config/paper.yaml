# The grids of all three papers, at full size. docs/cluster.md explains how to run them:
#
#   snakemake --profile config/profiles/slurm --configfile config/paper.yaml
#
# Five corpora cannot be downloaded. Give the places of your copies below, or go on without them:
#
#   ... --config 'without=[nspl,iemocap,docc10,tedlium,css10]'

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

grids:
  # Learnable fractional superlets: Table 3, as written and as it works best, and the ablations.
  lfst:
    datasets: [nspl, iemocap, emodb]
    systems: [stft, morlet, superlet, leaf, lfst]
    recipes: [paper, default]
    seeds: 10
  lfst_unseen_speakers:
    datasets: [emodb]
    protocols: [speaker]
    systems: [stft, morlet, superlet, leaf, lfst]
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
  ktransform:
    datasets: [docc10, birdvox, audiomnist, speech_commands_v1, fsdkaggle2018]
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
    recipes: [paper]
    learning_rates: [0.0002, 0.001, 0.005]
    seeds: 10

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
