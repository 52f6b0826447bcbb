# The demo, and the start of every other study. docs/reference/settings.md lists all keys.
#
# A study that names no `datasets` takes those under `corpora`, and one that has neither takes the
# synthetic corpus `demo`. That corpus brings its own tiny settings, which no other inherits.
#
# A study that names no `systems` compares stft, morlet, superlet, leaf and lfst. On the synthetic
# corpus, its default target also trains a final model of dual_stream, with that system's GAN.

protocols: [speaker]
device: auto
