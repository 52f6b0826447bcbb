# LFST under the recipe `robust` on EMO-DB, in noise, by telephone and on RAVDESS. docs/results.md has the scores.

datasets: [emodb]
protocols: [speaker]
systems: [lfst+robust]
measures: [robustness]
measuring:
  robustness: {datasets: [ravdess]}
final_models: false
