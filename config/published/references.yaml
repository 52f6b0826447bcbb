# The reference rows beside the published Table 3. They need the extras `opensmile` and `pretrained`.

corpora:
  emodb_10fold: {reader: emodb, folds: 10}
systems: [opensmile, whisper]
protocols: [speaker]
measures: [cost]
final_models: false

grids:
  emodb:
    datasets: [emodb]
    protocols: [speaker, random]
  ten_folds:
    datasets: [emodb_10fold]
    systems: [whisper]
    measures: []
  ravdess:
    datasets: [ravdess]
