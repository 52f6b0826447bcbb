# A costly result's folder is named by a fingerprint of all that decides it. Its rule declares only the
# marker `done`, since Snakemake deletes outputs before a retry. A job that finds its work finished just ends.


rule download_corpus:
    """Fetch a corpus, verify it and unpack it."""
    output:
        touch("results/downloads/{corpus}/{fingerprint}/done"),
    log:
        "results/logs/downloads/{corpus}/{fingerprint}.log",
    benchmark:
        "results/benchmarks/downloads/{corpus}/{fingerprint}.tsv"
    localrule: study.cluster.download_partition is None
    conda:
        study.environment
    resources:
        **study.placement("download_corpus"),
        runtime=study.minutes,
        mem_mb=study.megabytes,
    params:
        script=study.script("download_corpus.py"),
        corpus=study.corpus,
    shell:
        "{params.script} --corpus {params.corpus:q} --output {output:q} 2>&1 | tee {log:q}"


rule decode_audio:
    """Decode a dataset's clips into one file, as models hear them. Labels have no say in it."""
    input:
        download=study.download,  # of a corpus without a `path`
    output:
        touch("results/audio/{dataset}/{fingerprint}/done"),
    log:
        "results/logs/audio/{dataset}/{fingerprint}.log",
    benchmark:
        "results/benchmarks/audio/{dataset}/{fingerprint}.tsv"
    priority: 1  # Mistakes in the data show before any features are computed.
    conda:
        study.environment
    resources:
        **study.placement("decode_audio"),
        runtime=study.minutes,
        mem_mb=study.megabytes,
    params:
        script=study.script("decode_audio.py"),
        corpus=study.corpus,
        digest=study.digest,  # of the files of a local corpus
    shell:
        "{params.script} --download {input.download:q} --corpus {params.corpus:q}"
        " --digest {params.digest:q} --output {output:q} 2>&1 | tee {log:q}"


rule prepare_clips:
    """Check a dataset's labels and speakers, and write its manifest."""
    input:
        download=study.download,
        audio=study.audio,
    output:
        touch("results/clips/{dataset}/{fingerprint}/done"),
    log:
        "results/logs/clips/{dataset}/{fingerprint}.log",
    benchmark:
        "results/benchmarks/clips/{dataset}/{fingerprint}.tsv"
    priority: 1
    conda:
        study.environment
    resources:
        **study.placement("prepare_clips"),
        runtime=study.minutes,
        mem_mb=study.megabytes,
    params:
        script=study.script("prepare_clips.py"),
        corpus=study.corpus,
        digest=study.digest,  # of the labels of a local corpus
    shell:
        "{params.script} --download {input.download:q} --audio {input.audio:q} --corpus {params.corpus:q}"
        " --digest {params.digest:q} --output {output:q} 2>&1 | tee {log:q}"


rule list_attributes:
    """List what else a corpus says of its clips, such as gender or age. Only tables read it."""
    input:
        download=study.download,
    output:
        touch("results/attributes/{dataset}/{fingerprint}/done"),
    log:
        "results/logs/attributes/{dataset}/{fingerprint}.log",
    benchmark:
        "results/benchmarks/attributes/{dataset}/{fingerprint}.tsv"
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=2000,
    params:
        script=study.script("list_attributes.py"),
        corpus=study.corpus,
        digest=study.digest,  # of the attributes of a local corpus
    shell:
        "{params.script} --download {input.download:q} --corpus {params.corpus:q}"
        " --digest {params.digest:q} --output {output:q} 2>&1 | tee {log:q}"


rule pool_clips:
    """Join the datasets of the protocol cross_corpus in one manifest, over the classes that they share."""
    input:
        audio=study.audio,
        clips=study.clips,
    output:
        touch("results/pools/{dataset}/{fingerprint}/done"),
    log:
        "results/logs/pools/{dataset}/{fingerprint}.log",
    benchmark:
        "results/benchmarks/pools/{dataset}/{fingerprint}.tsv"
    priority: 1
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=2000,
    params:
        script=study.script("pool_clips.py"),
        settings=study.settings,  # the datasets' names, and any chosen classes
    shell:
        "{params.script} --audio {input.audio:q} --clips {input.clips:q} --settings {params.settings:q}"
        " --output {output:q} 2>&1 | tee {log:q}"


rule split_clips:
    """Deal the clips into training, validation and test sets."""
    input:
        clips=study.clips,  # of a dataset, or of a pool
    output:
        touch("results/splits/{dataset}/{protocol}/seed{seed}-{fingerprint}/done"),
    log:
        "results/logs/splits/{dataset}/{protocol}/seed{seed}-{fingerprint}.log",
    benchmark:
        "results/benchmarks/splits/{dataset}/{protocol}/seed{seed}-{fingerprint}.tsv"
    priority: 1
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=2000,
    params:
        script=study.script("split_clips.py"),
        folds=study.folds,
        rare_labels=study.rare_labels,
    shell:
        "{params.script} --clips {input.clips:q} --protocol {wildcards.protocol} --folds {params.folds}"
        " --dataset {wildcards.dataset:q} --seed {wildcards.seed} --rare-labels {params.rare_labels:q}"
        " --output {output:q} 2>&1 | tee {log:q}"
