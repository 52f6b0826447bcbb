# Snakemake reads this profile unasked. Settings, code and data are in every result's fingerprint,
# so its own reasons to rerun would only repeat finished training.
rerun-triggers: mtime
# A declared file appears whole or not at all, and last. So a job that outlived a killed Snakemake keeps its result.
ignore-incomplete: true
# A job that fails does not stop those that do not need it.
keep-going: true
# The default solves an integer program over all waiting jobs whenever one ends.
scheduler: greedy
