# The probes on Whisper. Name your copy of CREMA-D as cremad.yaml shows.

final_models: false
measures: []

grids:
  small:
    datasets: [emodb, ravdess]
    protocols: [speaker, random]
    systems: [whisper, whisper_fast, whisper_adapted]
  cremad:
    datasets: [cremad]
    protocols: [speaker]
    systems: [whisper, whisper_fast]
