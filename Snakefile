import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

# A checkout runs its own code, whichever emolet is installed.
sys.path.insert(0, str(Path(str(workflow.current_basedir), "src")))

from emolet.pipeline import hooks
from emolet.pipeline.workflow import StudyWorkflow

# The study is `config` on top of config/config.yaml. It maps each rule's wildcards to inputs and settings.
study = StudyWorkflow(workflow, config)


container: study.cluster.image


rule results:
    """The tables, the measures, the report and the final models of the study."""
    input:
        table="results/tables/table3.csv",
        report="results/report.html",
        measures=study.measures,
        models=study.final_models if study.config.final_models else [],
        weights=study.all_weights,


rule models:
    """A model of each system, trained on a whole dataset."""
    input:
        models=study.final_models,


rule weights:
    """The weights of each entry under `pretraining`."""
    input:
        weights=study.all_weights,


include: "rules/corpora.smk"
include: "rules/pretraining.smk"
include: "rules/training.smk"
include: "rules/results.smk"
include: "rules/report.smk"


onstart:
    hooks.start(study)


onsuccess:
    hooks.finish(study, succeeded=True)


onerror:
    hooks.finish(study, succeeded=False)
