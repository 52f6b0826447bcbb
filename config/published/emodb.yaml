# Table 3 under the recipe `clean` on EMO-DB, under both protocols, with robustness.

datasets: [emodb_clean]
protocols: [speaker, random]
final_models: false
# As the published cells have it: whole clips, and no degraded audio.
recipe: clean
corpora:
  emodb_clean: {reader: emodb, speech: false}
  ravdess_clean: {reader: ravdess, speech: false}
# As the published cells of `lfst` have it.
frontend: {gradient_points: null}

grids:
  table3:
    systems: [stft, logmel, morlet, superlet, leaf, ktransform, lfst]
  robustness:
    protocols: [speaker]
    systems: [stft, morlet, superlet, leaf, lfst]
    measures: [robustness]
measuring:
  robustness: {datasets: [ravdess_clean]}
