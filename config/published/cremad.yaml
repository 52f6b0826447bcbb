# Table 3 on all of CREMA-D. Name your copy in a second file after --configfile:
# corpora:
#   cremad: {path: corpora/CREMA-D}

datasets: [cremad]
protocols: [speaker]
systems: [stft, morlet, superlet, leaf, lfst]
measures: [cost, robustness]
final_models: false
# The best of 3, 6 and 12 for `stft`, on the validation speakers of the first fold.
training: {epochs: 12}
# Fewer conditions than on the small corpora, since each takes a pass over all clips.
# The published cells were also measured with real noise, as table3.yaml shows.
measuring:
  robustness: {snrs: [10], pauses: false, click: false, quiet: false}
