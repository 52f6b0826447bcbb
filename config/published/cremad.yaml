# Table 3 on all of CREMA-D. Name your copy in a second file after --configfile:
# corpora:
#   cremad: {path: corpora/CREMA-D}

datasets: [cremad]
protocols: [speaker]
systems: [stft, morlet, superlet, leaf, lfst]
measures: [cost, robustness]
final_models: false
# Chosen with `stft` on the validation speakers of the first fold. An epoch has 14 times the clips of EMO-DB's.
training: {epochs: 6}
