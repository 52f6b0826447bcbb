# EMO-DB in ten folds, which give the LFST paper's 80/10/10. It needs the extra `pretrained`.

corpora:
  emodb_10fold: {reader: emodb, folds: 10}
protocols: [speaker, random]
systems: [lfst, whisper]
measures: []
final_models: false
