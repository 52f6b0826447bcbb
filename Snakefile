import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.20")

ROOT = Path(str(workflow.current_basedir))
# A checkout runs its own code, whichever emolet is installed.
sys.path.insert(0, str(ROOT / "src"))

from emolet.pipeline import hooks
from emolet.pipeline import stages
from emolet.pipeline.stages import log_of
from emolet.pipeline.wiring import TABLE_FILES, Wiring


configfile: ROOT / "config/config.yaml"


wiring = Wiring(workflow, config, ROOT)


container: wiring.study.cluster.image


wildcard_constraints:
    dataset="[^/]+",
    system="[^/]+",


rule all:
    default_target: True
    input:
        "results/tables/table3.csv",
        "results/report.html",
        lambda _: wiring.measures(),
        lambda _: wiring.final_models() if wiring.study.final_models else [],


rule models:
    input:
        lambda _: wiring.final_models(),


include: "rules/corpora.smk"
include: "rules/training.smk"
include: "rules/results.smk"
include: "rules/report.smk"


onstart:
    hooks.start(workflow, wiring)


onsuccess:
    hooks.finish(workflow, wiring, succeeded=True)


onerror:
    hooks.finish(workflow, wiring, succeeded=False)
