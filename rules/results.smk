rule write_tables:
    input:
        wiring.table_inputs,
    output:
        expand("results/tables/{name}", name=TABLE_FILES),
        study="results/tables/study.json",
    log:
        "results/logs/tables.log",
    localrule: True
    conda:
        wiring.environment
    params:
        run=wiring.script("write_tables"),
    shell:
        "{params.run} {output.study:q} 2>&1 | tee {log:q}"


rule collect_model:
    input:
        wiring.model_inputs,
    output:
        model="results/models/{dataset}/{system}.safetensors",
        record="results/models/{dataset}/{system}.json",
    log:
        "results/logs/models/{dataset}/{system}.log",
    localrule: True
    conda:
        wiring.environment
    params:
        run=wiring.script("collect_model"),
    shell:
        "{params.run} {output.model:q} 2>&1 | tee {log:q}"
