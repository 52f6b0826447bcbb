# The weights of `lfst_pretrained` and its twins, and their scores on two corpora that they never hear.
# It needs a GPU. The target `weights` stops after pretraining. See docs/pretraining.md.
corpora:
  cremad: {path: corpora/cremad}
  banglaser: {path: corpora/banglaser}
  librispeech: {path: corpora/librispeech} # test-clean, and train-clean-5 of Mini LibriSpeech

pretraining:
  lfst: &full
    datasets:
      cremad: &acted {speeds: [0.8, 0.9, 1, 1.1, 1.22]}
      banglaser: *acted
      librispeech:
    frontend_epochs: 5
  short: &short
    <<: *full
    training: {epochs: 5}
  short_frozen:
    <<: *short
    frontend_epochs: 0
  short_logmel:
    <<: *short
    frontend: {kind: logmel}

definitions:
  full: {base: lfst_pretrained, frontend: {weights: lfst}}
  short: {base: lfst_pretrained, frontend: {weights: short}}
  short_frozen: {base: lfst_pretrained, frontend: {weights: short_frozen}}
  short_logmel: {base: lfst_pretrained, frontend: {weights: short_logmel}}

datasets: [emodb, ravdess]
systems: [full, short, short_frozen, short_logmel]
final_models: false
