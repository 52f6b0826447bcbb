# Table 3 under the recipe `clean` on RAVDESS, in EmoBox's six speaker folds.

datasets: [ravdess_clean]
protocols: [speaker]
systems: [stft, morlet, superlet, leaf, lfst]
measures: [cost]
final_models: false
# As the published cells have it: whole clips, and no degraded audio.
recipe: clean
corpora:
  ravdess_clean: {reader: ravdess, speech: false}
# As the published cells of `lfst` have it.
frontend: {gradient_points: null}
