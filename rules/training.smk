FEATURES = "results/features/{dataset}/{frontend}/{fingerprint}/features.parquet"
GENERATED = "results/generated/{dataset}/{protocol}/{frontend}/{fingerprint}/generated.parquet"
# The record alone is declared: Snakemake deletes declared files before a retry, and the checkpoint must stay.
CELL = "results/cells/{dataset}/{protocol}/{system}/{fingerprint}/cell.json"
MEASURE = "results/cells/{dataset}/{protocol}/{system}/{fingerprint}/{measure}.parquet"


rule cache_features:
    input:
        wiring.upstream(FEATURES),
    output:
        FEATURES,
    log:
        "results/logs/features/{dataset}/{frontend}/{fingerprint}.log",
    conda:
        "../envs/emolet.yaml"
    threads: wiring.study.threads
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
        "results/logs/generated/{dataset}/{protocol}/{frontend}/{fingerprint}.log",
    conda:
        "../envs/emolet.yaml"
    threads: wiring.study.threads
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
        "results/logs/cells/{dataset}/{protocol}/{system}/{fingerprint}.log",
    conda:
        "../envs/emolet.yaml"
    threads: wiring.study.threads
    params:
        run=wiring.script("train_cell"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"


rule measure_cell:
    input:
        wiring.upstream(MEASURE),
    output:
        MEASURE,
    log:
        "results/logs/measures/{dataset}/{protocol}/{system}/{fingerprint}/{measure}.log",
    conda:
        "../envs/emolet.yaml"
    threads: wiring.study.threads
    params:
        run=wiring.script("measure_cell"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"
