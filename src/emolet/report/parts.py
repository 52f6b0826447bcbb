"""The list of the report's sections. The Snakefile imports this, so it needs only the standard library."""

# In the order of the page: a module of this package with `sections(comparisons)`, and the part of the report
# that it belongs to. Each part is one job. Modules that need the same intervals share a part, and its cache.
SECTIONS = {
    "sections.answer": "comparison",
    "sections.scores": "comparison",
    "sections.differences": "comparison",
    "sections.protocols": "comparison",
    "sections.cross_corpus": "comparison",
    "sections.ablations": "comparison",
    "sections.classes": "breakdown",
    "sections.speakers": "breakdown",
    "sections.confidence": "breakdown",
    "sections.suspects": "breakdown",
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
# Only these see the cells that train on one corpus and test on several.
WITH_SINGLE_CORPORA = ("sections.cross_corpus", "sections.provenance")
PARTS = tuple(dict.fromkeys(SECTIONS.values()))
# Lists the tables and figures that the report has put beside itself.
GATHERED_FILE = "gathered.json"
