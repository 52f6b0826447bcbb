# The study that made the weights of `lfst_pretrained`, here called `lfst_longer`, and three smaller twins.
# It then scores them on two corpora that they never hear; the target `weights` stops before that.
# It takes about four and a half hours on one core.
corpora:
  # test-clean, and train-clean-5 of Mini LibriSpeech (openslr.org/31)
  librispeech: {path: corpora/librispeech}
  cremad: {path: corpora/cremad}
  banglaser: {path: corpora/banglaser}

pretraining:
  lfst_long:
    datasets: &speech
      cremad: {speeds: [0.88, 1, 1.13]}
      banglaser: {speeds: [0.88, 1, 1.13], weight: 1.5}
      librispeech: {weight: 0.7}
  # The same speech at other speeds, which are new voices to both teacher and student.
  lfst_longer:
    start: lfst_long
    datasets:
      cremad: {speeds: [0.78, 0.94, 1.06, 1.25]}
      banglaser: {speeds: [0.78, 0.85, 0.94, 1.06, 1.18, 1.3], weight: 1.5}
      librispeech: {speeds: [0.9, 1.15], weight: 0.7}
    frontend_epochs: 0
    seed: 1
    training: {epochs: 22, learning_rate: 0.004}
  # The twins differ only in their front-end.
  lfst_short: &short
    datasets: *speech
    width: 192
    blocks: 4
    frontend_epochs: 4
    training: {epochs: 4, batch_size: 16, learning_rate: 0.01}
  frozen_short: {<<: *short, frontend_epochs: 0}
  logmel_short: {<<: *short, frontend: {kind: logmel}}

# The twins are shallow, so their probes read all blocks.
definitions:
  lfst_twin: {base: lfst_short, frontend: {skipped_share: 0}}
  frozen_twin: {base: frozen_short, frontend: {skipped_share: 0}}
  logmel_twin: {base: logmel_short, frontend: {skipped_share: 0}}

datasets: [emodb, ravdess]
systems: [lfst_longer, lfst_twin, frozen_twin, logmel_twin]
recipe: clean
measures: []
final_models: false
