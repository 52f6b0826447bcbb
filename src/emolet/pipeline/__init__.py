"""What the Snakefile and its scripts call: the jobs of a study, their folders, and running each."""
