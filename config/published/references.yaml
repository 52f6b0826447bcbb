# The reference rows beside Table 3 under the recipe `clean`. They need the extra `opensmile`.

systems: [opensmile, whisper]
protocols: [speaker]
measures: [cost]
final_models: false
# As the published cells have it: whole clips, and no degraded audio.
recipe: clean
corpora:
  emodb_clean: {reader: emodb, speech: false}
  ravdess_clean: {reader: ravdess, speech: false}

grids:
  emodb:
    datasets: [emodb_clean]
    protocols: [speaker, random]
  ravdess:
    datasets: [ravdess_clean]
