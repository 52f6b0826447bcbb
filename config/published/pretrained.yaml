# The system `lfst_pretrained` on two corpora that its weights never heard.

systems: [lfst_pretrained]
measures: []
final_models: false

grids:
  # Its published cells were also measured with real noise, as table3.yaml shows.
  emodb: {datasets: [emodb], protocols: [speaker], measures: [cost, robustness]}
  emodb_random: {datasets: [emodb], protocols: [random], folds: [5, 10]}
  ravdess: {datasets: [ravdess], protocols: [speaker, random]}
