# The LFST paper's ablations on EMO-DB, and the steps from its recipe to the default one.

datasets: [emodb_clean]
protocols: [speaker]
measures: []
final_models: false
# As the published cells have it: whole clips, and no degraded audio.
recipe: clean
corpora:
  emodb_clean: {reader: emodb, speech: false}
# As the published cells of `lfst` have it.
frontend: {gradient_points: null}

grids:
  parts:
    systems:
      - lfst
      - lfst_no_kappa
      - lfst_no_laht
      - lfst_no_film
      - lfst_frozen_grid
      - lfst_frozen_orders
      - lfst_frozen
  steps:
    systems:
      - lfst+paper
      - lfst_step1_training
      - lfst_step2_logarithm
      - lfst_step3_bands
      - lfst_step4_blocks
      - lfst_step5_cycles
