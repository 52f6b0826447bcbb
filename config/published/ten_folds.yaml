# EMO-DB in ten folds, which give the LFST paper's 80/10/10. They are published beside its five folds.

datasets: [emodb_clean]
protocols: [speaker, random]
folds: 10
systems: [lfst, whisper]
measures: []
final_models: false
# As the published cells have it: whole clips, and no degraded audio.
recipe: clean
corpora:
  emodb_clean: {reader: emodb, speech: false}
