# The study behind the ready model `starter`: a probe on three corpora whose licences allow any use.
# Each is left out in turn, which scores the design and calibrates the model. docs/starter.md is its card.
# EMO-DB is downloaded. Name your copies of the others here, or in a second file after --configfile:
# corpora:
#   cremad: {path: corpora/CREMA-D}
#   banglaser: {path: corpora/BanglaSER}
datasets: [cremad, banglaser, emodb]
protocols: [cross_corpus]
cross_corpus: {classes: [angry, happy, neutral, sad], matrix: false}
systems: [starter]
seeds: 1
recipe: clean
measures: []
definitions:
  starter:
    base: whisper
    frontend: {revision: e37978b90ca9030d5170a5c07aadb050351a65bb, last_layer: 4, encoder_layers: 2}
    # Validation speakers come from the training corpora, and would choose too little shrinkage for others.
    model: {shrinkages: [6], emphasis: 2}
