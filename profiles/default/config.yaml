# Snakemake reads this profile unasked. Settings, code and data are in every result's fingerprint,
# so its own reasons to rerun would only repeat finished training.
rerun-triggers: mtime
# A killed job is run again, and a cell resumes from its checkpoint.
rerun-incomplete: true
# A job that fails does not stop those that do not need it.
keep-going: true
