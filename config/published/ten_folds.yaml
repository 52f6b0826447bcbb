# EMO-DB in ten folds, which give the LFST paper's 80/10/10. It needs the extra `pretrained`.

# As the published cells have it: whole clips, and no degraded audio.
recipe: clean
corpora:
  emodb_10fold: {reader: emodb, folds: 10, speech: false}
protocols: [speaker, random]
systems: [lfst, whisper]
measures: []
final_models: false
