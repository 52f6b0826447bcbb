"""The list of the report's sections. The Snakefile imports this, so it needs only the standard library."""

# The reader's questions, in the order of the page: a short label for the navigation, and the heading.
QUESTIONS = {
    "ranking": ("Ranking", "Which system is best?"),
    "differences": ("Differences", "Which differences are real?"),
    "errors": ("Errors", "Where do the systems fail?"),
    "confidence": ("Confidence", "Can their confidence be trusted?"),
    "robustness": ("Robustness", "Do they hold up on other audio?"),
    "cost": ("Cost", "What do they cost?"),
    "training": ("Training", "What did they learn?"),
    "papers": ("Papers", "How does this compare with the papers?"),
    "data": ("Data", "What data was used?"),
    "provenance": ("Provenance", "How were the cells trained?"),
}
# A module of this package with `sections(comparisons)`, and the question that its sections answer.
SECTIONS = {
    "sections.answer": "ranking",
    "sections.scores": "ranking",
    "sections.differences": "differences",
    "sections.ablations": "differences",
    "sections.classes": "errors",
    "sections.speakers": "errors",
    "sections.subgroups": "errors",
    "sections.confidence": "confidence",
    "sections.robustness": "robustness",
    "sections.protocols": "robustness",
    "sections.cross_corpus": "robustness",
    "sections.cost": "cost",
    "sections.sweeps": "training",
    "sections.curves": "training",
    "sections.learned": "training",
    "sections.utterance": "training",
    "papers.claims": "papers",
    "papers.literature": "papers",
    "papers.ktransform": "papers",
    "papers.dual_stream": "papers",
    "papers.descriptor_tracks": "papers",
    "sections.corpora": "data",
    "sections.suspects": "data",
    "sections.provenance": "provenance",
}
# Only these see the cells that train on one corpus and test on several.
WITH_SINGLE_CORPORA = ("sections.cross_corpus", "sections.provenance")
# In the folder of the page's name: the parts, and a list of the files that the report has put beside itself.
PARTS_FOLDER = "parts"
GATHERED_FILE = "gathered.json"
# Among the parts, beside tables/ and figures/: all that the page says.
CONTENTS_FILE = "contents.json"
