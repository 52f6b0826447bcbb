# Each of four corpora is tested after training on the other three. Name your copies of CREMA-D and
# BanglaSER under `corpora`, in a second file after --configfile.

datasets: [emodb, ravdess, cremad, banglaser]
protocols: [cross_corpus]
cross_corpus: {classes: [angry, happy, neutral, sad], matrix: false}
systems: [whisper_fast, starter, starter_adapted]
seeds: 2
measures: []
final_models: false
definitions:
  # As in config/starter.yaml. Tested on RAVDESS, it has the training corpora of the ready model.
  starter:
    base: whisper+clean
    frontend: {revision: e37978b90ca9030d5170a5c07aadb050351a65bb, last_layer: 4, encoder_layers: 2}
    model: {shrinkages: [6], emphasis: 2}
  starter_adapted: {base: starter, model: {adapt: true}}
