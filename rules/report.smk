from emolet.report.parts import PARTS
from emolet.pipeline.reporting import report_inputs


# The same rules report on the active study under results/, and on the published cells under results/paper/.
wildcard_constraints:
    root="results|results/paper",
    part="|".join(PARTS),


report: "report.rst"


rule write_report_part:
    input:
        lambda wildcards: report_inputs(wiring.graph, Path(wildcards.root, "report", wildcards.part)),
    output:
        report(
            directory("{root}/report/{part}"),
            patterns=["figures/{name}.png", "tables/{name}.csv"],
            category="Tables and figures",
            subcategory="{part}",
        ),
    log:
        "{root}/logs/report/{part}.log",
    localrule: True
    conda:
        wiring.environment
    params:
        run=wiring.script("write_report_part"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"


rule write_report:
    input:
        expand("{{root}}/report/{part}", part=PARTS),
        "{root}/tables/table3.csv",
    output:
        "{root}/tables/index.md",
        "{root}/figures/index.md",
        page=report("{root}/report.html", category="Report"),
    log:
        "{root}/logs/report.log",
    localrule: True
    conda:
        wiring.environment
    params:
        run=wiring.script("write_report"),
    shell:
        "{params.run} {output.page:q} 2>&1 | tee {log:q}"


# It has no input, so it never trains, and no output, so it always runs.
rule publish:
    log:
        "results/logs/publish.log",
    localrule: True
    conda:
        wiring.environment
    params:
        run=wiring.script("publish"),
    shell:
        "{params.run} 2>&1 | tee {log:q}"


rule write_published_tables:
    input:
        lambda _: report_inputs(wiring.graph, Path("results/paper/tables")),
    output:
        expand("results/paper/tables/{name}", name=TABLE_FILES),
        study="results/paper/tables/study.json",
    log:
        "results/paper/logs/tables.log",
    localrule: True
    conda:
        wiring.environment
    params:
        run=wiring.script("write_published_tables"),
    shell:
        "{params.run} {output.study:q} 2>&1 | tee {log:q}"


rule published:
    input:
        "results/paper/report.html",
