DOWNLOAD = "results/downloads/{corpus}/{fingerprint}/complete"
CLIPS = "results/clips/{dataset}/{fingerprint}/clips.json"
SPLIT = "results/splits/{dataset}/{protocol}/{fingerprint}/split.parquet"


rule download_corpus:
    output:
        DOWNLOAD,
    log:
        "results/logs/downloads/{corpus}/{fingerprint}.log",
    localrule: True
    conda:
        "../envs/emolet.yaml"
    params:
        run=wiring.script("download_corpus"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"


rule prepare_clips:
    input:
        wiring.upstream(CLIPS),
    output:
        CLIPS,
    log:
        "results/logs/clips/{dataset}/{fingerprint}.log",
    conda:
        "../envs/emolet.yaml"
    params:
        run=wiring.script("prepare_clips"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"


rule split_clips:
    input:
        wiring.upstream(SPLIT),
    output:
        SPLIT,
    log:
        "results/logs/splits/{dataset}/{protocol}/{fingerprint}.log",
    localrule: True
    conda:
        "../envs/emolet.yaml"
    params:
        run=wiring.script("split_clips"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"
