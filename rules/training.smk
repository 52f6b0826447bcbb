FEATURES = "results/features/{dataset}/{frontend}/{fingerprint}/features.parquet"
# The record alone is declared: Snakemake deletes declared files before a retry, and the checkpoint must stay.
CELL = "results/cells/{dataset}/{protocol}/{system}/{fingerprint}/cell.json"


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
