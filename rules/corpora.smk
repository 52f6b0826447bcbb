DOWNLOAD = "results/downloads/{corpus}/{fingerprint}/complete"
CLIPS = "results/clips/{dataset}/{fingerprint}/clips.json"
SPLIT = "results/splits/{dataset}/{protocol}/{fingerprint}/split.parquet"


rule download_corpus:
    output:
        DOWNLOAD,
    log:
        log_of(DOWNLOAD),
    localrule: wiring.study.cluster.download_partition is None
    conda:
        wiring.environment
    resources:
        **wiring.resources(DOWNLOAD, stages.Download),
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
        log_of(CLIPS),
    conda:
        wiring.environment
    resources:
        **wiring.resources(CLIPS, stages.Dataset),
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
        log_of(SPLIT),
    localrule: True
    conda:
        wiring.environment
    params:
        run=wiring.script("split_clips"),
    shell:
        "{params.run} {output:q} 2>&1 | tee {log:q}"
