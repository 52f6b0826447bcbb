# The published Table 3 on RAVDESS, in EmoBox's six speaker folds. docs/results.md has the scores.

datasets: [ravdess]
protocols: [speaker]
systems: [stft, morlet, superlet, leaf, lfst]
measures: [cost]
final_models: false
# As the published cells have it: whole clips, and no degraded audio.
recipe: clean
corpora:
  ravdess: {speech: false}
# As the published cells of `lfst` have it.
frontend: {gradient_points: null}
