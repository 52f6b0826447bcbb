# EMO-DB under the default settings, with robustness. degraded.yaml has the systems under STEE.

corpora:
  # Clips that are cut to their speech cannot be published under the name of the whole ones.
  emodb_speech: {reader: emodb}
protocols: [speaker]
systems: [whisper, dual_stream]
measures: [robustness]
# The published cells were also measured with the 240 clips of ESC-10's folds 3 to 5:
# measuring:
#   robustness: {real_noise: corpora/esc10}
final_models: false
