# The reference rows beside the published Table 3. They need the extras `opensmile` and `pretrained`.

systems: [opensmile, whisper]
protocols: [speaker]
measures: [cost]
final_models: false

grids:
  emodb:
    datasets: [emodb]
    protocols: [speaker, random]
  ravdess:
    datasets: [ravdess]
