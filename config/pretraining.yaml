# Pretrains LFST with its encoder, and three twins on a smaller budget. It then scores them on two corpora
# that they never hear; the target `weights` stops before that. It needs a GPU. See docs/pretraining.md.
corpora:
  # test-clean, and train-clean-5 of Mini LibriSpeech (openslr.org/31)
  librispeech: {path: corpora/librispeech}
  cremad: {path: corpora/cremad}
  banglaser: {path: corpora/banglaser}

pretraining:
  lfst_long: &long
    datasets:
      cremad: &acted {speeds: [0.8, 0.9, 1, 1.1, 1.22]}
      banglaser: *acted
      librispeech:
    frontend_epochs: 5
  lfst_short: &short
    <<: *long
    training: {epochs: 5}
  frozen_short:
    <<: *short
    frontend_epochs: 0
  logmel_short:
    <<: *short
    frontend: {kind: logmel}

datasets: [emodb, ravdess]
systems: [lfst_long, lfst_short, frozen_short, logmel_short]
final_models: false
