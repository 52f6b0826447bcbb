# The demo, and the start of every other study. docs/configuration.md lists all keys.
#
# A study that names no `datasets` takes those under `corpora`, and one that has neither takes the
# synthetic corpus `demo`. That corpus brings its own tiny settings, which no other inherits.

systems: [stft, morlet, superlet, leaf, lfst]
protocols: [speaker]
device: auto
