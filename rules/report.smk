report: "report.rst"


# What Snakemake's own archive shows of the parts.
ARCHIVED = {"patterns": ["figures/{name}.png", "tables/{name}.csv"], "category": "Tables and figures"}


rule write_report_parts:
    """Make the tables and figures of the report. The threads share the figures."""
    input:
        cell_list=study.cell_list,
        results=study.report_inputs,  # the tables and the measures
    output:
        parts=report(directory("results/report/parts"), **ARCHIVED),
    log:
        "results/logs/report_parts.log",
    benchmark:
        "results/benchmarks/report_parts.tsv"
    localrule: True
    conda:
        study.environment
    threads: 8
    resources:
        mem_mb=2000,
    params:
        script=study.script("write_report_parts.py"),
        presentation=study.presentation,  # the keys `reference` and `names`
        sources=study.tables_sources,
    shell:
        "{params.script} --cells {input.cell_list:q} --presentation {params.presentation:q}"
        " --threads {threads} --output {output.parts:q} 2>&1 | tee {log:q}"
        " && echo {params.sources} > {output.parts:q}/.sources"


# It reports on the active study under results/, and on the published cells under results/paper/.
rule write_report:
    """Join the parts into one page, and gather their tables and figures."""
    input:
        parts="{root}/report/parts",
        table="{root}/tables/table3.csv",
    output:
        "{root}/tables/index.md",
        "{root}/figures/index.md",
        page=report("{root}/report.html", category="Report"),
    log:
        "{root}/logs/report.log",
    benchmark:
        "{root}/benchmarks/report.tsv"
    wildcard_constraints:
        root="results|results/paper",
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=2000,
    params:
        script=study.script("write_report.py"),
    shell:
        "{params.script} --output {output.page:q} 2>&1 | tee {log:q}"


rule publish:
    """Add the study's finished cells to the published ones. It never trains, and always runs."""
    input:
        cell_list=study.cells_to_publish,
    log:
        "results/logs/publish.log",
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=2000,
    params:
        script=study.script("publish.py"),
        corpora=study.corpora,
    shell:
        "{params.script} --cells {input.cell_list:q} --corpora {params.corpora:q}"
        " --output results/published 2>&1 | tee {log:q}"


rule write_published_parts:
    """Make the same tables and figures from the published cells, in one job that reads them once."""
    input:
        cells=study.published_cells,
    output:
        parts=report(directory("results/paper/report/parts"), **ARCHIVED),
        tables=expand("results/paper/tables/{name}", name=TABLE_FILES),
    log:
        "results/paper/logs/report_parts.log",
    benchmark:
        "results/paper/benchmarks/report_parts.tsv"
    localrule: True
    conda:
        study.environment
    threads: 8
    resources:
        mem_mb=2000,
    params:
        script=study.script("write_report_parts.py"),
        presentation=study.presentation,
        cells=study.published_folder,
        sources=study.published_sources,
    shell:
        "{params.script} --cells {params.cells:q} --presentation {params.presentation:q}"
        " --threads {threads} --tables results/paper/tables --output {output.parts:q} 2>&1 | tee {log:q}"
        " && echo {params.sources} > {output.parts:q}/.sources"


rule published:
    """The tables, figures and report of the published cells, without audio or training."""
    input:
        report="results/paper/report.html",
