"""The modules of the report, and the jobs that share their work. The Snakefile imports this."""

# In the order of the page. Each module of this package has `sections(contests)`. Modules that need the
# same intervals share a part, since a job computes each interval once.
PART_OF_MODULE = {
    "answer": "comparison",
    "scores": "comparison",
    "differences": "comparison",
    "protocols": "comparison",
    "ablations": "comparison",
    "mistakes": "breakdown",
    "speakers": "breakdown",
    "cost": "breakdown",
    "robustness": "breakdown",
    "learned": "frontends",
    "curves": "frontends",
    "utterance": "frontends",
    "literature": "comparison",
    "ktransform": "ktransform",
    "descriptors": "dual_stream",
    "dual_stream": "dual_stream",
    "corpora": "comparison",
    "provenance": "comparison",
}
PARTS = tuple(dict.fromkeys(PART_OF_MODULE.values()))
# In a part's folder, beside tables/ and figures/: its sections as HTML, and its captions.
CONTENTS_FILE = "contents.json"
# Lists the tables and figures that the report has put beside itself.
GATHERED_FILE = "gathered.json"
