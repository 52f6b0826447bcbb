"""The modules of the report, and the jobs that share their work. The Snakefile imports this."""

# In the order of the page. Each module of this package has `sections(comparisons)`. Modules that need the
# same intervals share a part, since a job computes each interval once.
SECTIONS = {
    "sections.answer": "comparison",
    "sections.scores": "comparison",
    "sections.differences": "comparison",
    "sections.protocols": "comparison",
    "sections.ablations": "comparison",
    "sections.classes": "breakdown",
    "sections.speakers": "breakdown",
    "sections.cost": "breakdown",
    "sections.robustness": "breakdown",
    "sections.learned": "frontends",
    "sections.curves": "frontends",
    "sections.utterance": "frontends",
    "papers.literature": "comparison",
    "papers.ktransform": "ktransform",
    "papers.descriptor_tracks": "dual_stream",
    "papers.dual_stream": "dual_stream",
    "sections.corpora": "comparison",
    "sections.provenance": "comparison",
}
PARTS = tuple(dict.fromkeys(SECTIONS.values()))
# In a part's folder, beside tables/ and figures/: its sections as HTML, and its captions.
CONTENTS_FILE = "contents.json"
# Lists the tables and figures that the report has put beside itself.
GATHERED_FILE = "gathered.json"
