import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod
from snakemake.utils import min_version

min_version("9.20")

ROOT = Path(str(workflow.current_basedir))
# A checkout runs its own code, whichever emolet is installed.
sys.path.insert(0, str(ROOT / "src"))

from emolet.workflow.wiring import Wiring


configfile: ROOT / "config/config.yaml"


wiring = Wiring(config, ROOT, DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method)


wildcard_constraints:
    dataset="[^/]+",
    system="[^/]+",


rule all:
    default_target: True
    input:
        "results/tables/table3.csv",
        wiring.measures(),
        wiring.final_models() if wiring.study.final_models else [],


rule models:
    input:
        wiring.final_models(),


include: "rules/corpora.smk"
include: "rules/training.smk"
include: "rules/results.smk"


onstart:
    if workflow.local_exec:
        wiring.check_device()


onsuccess:
    wiring.print_table()


onerror:
    wiring.print_table()
