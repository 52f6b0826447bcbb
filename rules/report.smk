from emolet.report.parts import PARTS_FOLDER


report: "report.rst"


# The same rules report on the active study under results/, and on the published cells under results/paper/.
rule write_report_parts:
    """Draw the tables and figures of the report. The threads share the figures."""
    input:
        results=study.report_inputs,  # the tables and the measures
    output:
        report(
            directory("{root}/report/" + PARTS_FOLDER),
            patterns=["figures/{name}.png", "tables/{name}.csv"],
            category="Tables and figures",
        ),
    log:
        "{root}/logs/report_parts.log",
    benchmark:
        "{root}/benchmarks/report_parts.tsv"
    wildcard_constraints:
        root="results|results/paper",
    localrule: True
    conda:
        study.environment
    threads: 8
    resources:
        mem_mb=2000,
    params:
        script=study.script("write_report_parts.py"),
        cells=study.report_cells,
        presentation=study.presentation,  # the keys `reference` and `names`
        sources=study.report_sources,
    shell:
        "{params.script} --cells {params.cells:q} --presentation {params.presentation:q}"
        " --threads {threads} --output {output:q} 2>&1 | tee {log:q}"
        " && echo {params.sources} > {output:q}/.sources"


rule write_report:
    """Join the parts into one page, and gather their tables and figures."""
    input:
        parts="{root}/report/" + PARTS_FOLDER,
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


rule write_published_tables:
    """Write the same tables from the published cells."""
    input:
        cells=study.published_cells,
    output:
        tables=expand("results/paper/tables/{name}", name=TABLE_FILES),
        sources="results/paper/tables/.sources",
    log:
        "results/paper/logs/tables.log",
    benchmark:
        "results/paper/benchmarks/tables.tsv"
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=2000,
    params:
        script=study.script("write_tables.py"),
        folder=subpath(output.sources, parent=True),
        presentation=study.presentation,
        sources=study.published_sources,
    shell:
        "{params.script} --cells results/published --presentation {params.presentation:q}"
        " --output {params.folder:q} 2>&1 | tee {log:q}"
        " && echo {params.sources} > {output.sources:q}"


rule published:
    """The tables, figures and report of the published cells, without audio or training."""
    input:
        report="results/paper/report.html",
