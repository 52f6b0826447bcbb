# Probes on pretrained encoders. They need the extra `pretrained`.

final_models: false
measures: []
systems: [whisper, whisper_fast, whisper_adapted]

grids:
  small: {datasets: [emodb, ravdess], protocols: [speaker, random]}
  cremad: {datasets: [cremad], protocols: [speaker]}
