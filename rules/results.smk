TABLE_FILES = [
    *(f"table3.{suffix}" for suffix in ("csv", "md", "tex", "txt")),
    *("predictions.parquet", "splits.parquet", "cells.csv", "mcnemar.csv", "differences.csv"),
    *("calibration.csv", "coverage.csv", "suspect_labels.csv", "sweep.csv", "subgroups.csv"),
]


rule list_cells:
    """Write down where a study's cells are, since a command line cannot hold thousands."""
    output:
        "results/studies/{fingerprint}/cells.json",
    log:
        "results/logs/studies/{fingerprint}.log",
    benchmark:
        "results/benchmarks/studies/{fingerprint}.tsv"
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=100,
    params:
        cells=study.listed_cells,
    shell:
        "printf %s {params.cells:q} > {output:q} 2> {log:q}"


rule write_tables:
    """Write Table 3, with its intervals and tests, from the cells' predictions."""
    input:
        cells=study.cells,
        cell_list=study.cell_list,
    output:
        tables=expand("results/tables/{name}", name=TABLE_FILES),
        sources="results/tables/.sources",
    log:
        "results/logs/tables.log",
    benchmark:
        "results/benchmarks/tables.tsv"
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=2000,
    params:
        script=study.script("write_tables.py"),
        folder=subpath(output.sources, parent=True),
        sources=study.tables_sources,  # a fingerprint of the cells and of the code of tables
    shell:
        "{params.script} --cells {input.cell_list:q} --output {params.folder:q} 2>&1 | tee {log:q}"
        " && echo {params.sources} > {output.sources:q}"


rule collect_model:
    """Calibrate a final model on the out-of-fold predictions, and put it where users look for it."""
    input:
        cell=study.final_cell,  # of a swept system, one for each point
        split=study.final_split,
        folds=study.calibrating_cells,  # none with `calibrate_on: validation`
    output:
        model="results/models/{dataset}/{system}.safetensors",
        record="results/models/{dataset}/{system}.json",
    log:
        "results/logs/models/{dataset}/{system}.log",
    benchmark:
        "results/benchmarks/models/{dataset}/{system}.tsv"
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=2000,
    params:
        script=study.script("collect_model.py"),
        code=study.collecting_code,
    shell:
        "{params.script} --cell {input.cell:q} --split {input.split:q} --folds {input.folds:q}"
        " --code {params.code} --output {output.model:q} 2>&1 | tee {log:q}"
