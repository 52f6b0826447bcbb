# Snakemake reads this profile unasked.
# A job that fails does not stop those that do not need it.
keep-going: true
# After Snakemake was killed, its unfinished jobs run again without being asked for.
rerun-incomplete: true
# The default solves an integer program over all waiting jobs whenever one ends.
scheduler: greedy
