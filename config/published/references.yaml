# The reference rows beside the published Table 3. They need the extras `opensmile` and `pretrained`.

systems: [opensmile, whisper]
protocols: [speaker]
measures: [cost]
final_models: false
# As the published cells have it: whole clips, and no degraded audio.
recipe: clean
corpora:
  emodb: {speech: false}
  ravdess: {speech: false}

grids:
  emodb:
    datasets: [emodb]
    protocols: [speaker, random]
  ravdess:
    datasets: [ravdess]
