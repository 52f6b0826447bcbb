# The published Table 3 on EMO-DB, under both protocols, with robustness. docs/results.md has the scores.

corpora:
  # The same clips in ten folds, which give the LFST paper's 80/10/10.
  emodb_10fold: {reader: emodb, folds: 10}
protocols: [speaker, random]
final_models: false

grids:
  table3:
    datasets: [emodb]
    systems: [stft, logmel, morlet, superlet, leaf, ktransform, lfst]
  ten_folds:
    datasets: [emodb_10fold]
    systems: [lfst]
    measures: []
  robustness:
    datasets: [emodb]
    protocols: [speaker]
    systems: [stft, morlet, superlet, leaf, lfst]
    measures: [robustness]
measuring:
  robustness: {datasets: [ravdess]}
