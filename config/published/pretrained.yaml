# The system `lfst_pretrained` on two corpora that its weights never heard.

corpora:
  # Clips that are cut to their speech cannot be published under the name of the whole ones.
  emodb_speech: {reader: emodb}
  ravdess_speech: {reader: ravdess}
systems: [lfst_pretrained]
measures: []
final_models: false

grids:
  # Its published cells were also measured with real noise, as defaults.yaml shows.
  emodb: {datasets: [emodb_speech], protocols: [speaker], measures: [cost, robustness]}
  emodb_as_in_the_paper: {datasets: [emodb_speech], protocols: [random], folds: 10}
  ravdess: {datasets: [ravdess_speech], protocols: [speaker, random]}
