FEATURES = "results/features/{dataset}/{frontend}/{fingerprint}/features.parquet"
GENERATED = "results/generated/{dataset}/{protocol}/{frontend}/{fingerprint}/generated.parquet"
# The record alone is declared: Snakemake deletes declared files before a retry, and the checkpoint must stay.
CELL = "results/cells/{dataset}/{protocol}/{system}/{fingerprint}/cell.json"
GROUP = "results/groups/{dataset}/{protocol}/{system}/{fingerprint}/complete"
MEASURE = "results/cells/{dataset}/{protocol}/{system}/{fingerprint}/{measure}.parquet"


rule cache_features:
    input:
        wiring.upstream(FEATURES),
    output:
        FEATURES,
    log:
        log_of(FEATURES),
    conda:
        wiring.environment
    threads: wiring.study.threads
    resources:
        **wiring.resources(FEATURES, stages.Features),
    params:
        run=wiring.script("cache_features"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"


rule generate_examples:
    input:
        wiring.upstream(GENERATED),
    output:
        GENERATED,
    log:
        log_of(GENERATED),
    conda:
        wiring.environment
    threads: wiring.study.threads
    resources:
        **wiring.resources(GENERATED, stages.Generated),
    params:
        run=wiring.script("generate_examples"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"


rule train_cell:
    input:
        wiring.upstream(CELL),
    output:
        CELL,
    log:
        log_of(CELL),
    conda:
        wiring.environment
    threads: wiring.study.threads
    resources:
        **wiring.resources(CELL, stages.Cell),
    params:
        run=wiring.script("train_cell"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"


rule train_group:
    input:
        wiring.upstream(GROUP),
    output:
        GROUP,
    log:
        log_of(GROUP),
    conda:
        wiring.environment
    threads: wiring.study.threads
    resources:
        **wiring.resources(GROUP, stages.Group),
    params:
        run=wiring.script("train_group"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"


rule measure_cell:
    input:
        wiring.upstream(MEASURE),
    output:
        MEASURE,
    log:
        log_of(MEASURE),
    conda:
        wiring.environment
    threads: wiring.study.threads
    resources:
        **wiring.resources(MEASURE, stages.Measure),
    params:
        run=wiring.script("measure_cell"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"
