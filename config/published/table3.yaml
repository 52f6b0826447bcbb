# Table 3 under the default settings: EMO-DB under both protocols, and RAVDESS in EmoBox's six speaker folds.

final_models: false
systems: [stft, morlet, superlet, leaf, lfst]
# The published cells were also measured with the 240 clips of ESC-10's folds 3 to 5:
# measuring:
#   robustness: {real_noise: corpora/esc10}

grids:
  unseen_speakers: {datasets: [emodb], protocols: [speaker], measures: [cost, robustness]}
  more_speakers: {datasets: [ravdess], protocols: [speaker], measures: [cost]}
  as_in_the_paper: {datasets: [emodb], protocols: [random], measures: [cost]}
