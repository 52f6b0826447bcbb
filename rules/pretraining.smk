rule cut_pieces:
    """Cut the audio of some datasets into pieces, at each speed, and degrade views of them."""
    input:
        audio=study.audio,
    output:
        touch("results/pieces/{corpora}/{fingerprint}/done"),
    log:
        "results/logs/pieces/{corpora}/{fingerprint}.log",
    benchmark:
        "results/benchmarks/pieces/{corpora}/{fingerprint}.tsv"
    conda:
        study.environment
    threads: study.threads
    resources:
        **study.placement("cut_pieces"),
        runtime=study.minutes,
        mem_mb=study.megabytes,
    params:
        script=study.script("cut_pieces.py"),
        settings=study.settings,
    shell:
        "{params.script} --audio {input.audio:q} --settings {params.settings:q} --output {output:q}"
        " 2>&1 | tee {log:q}"


rule cache_targets:
    """Run the teacher on every piece once, and keep the principal components of its layers."""
    input:
        pieces=study.pieces,
    output:
        touch("results/targets/{corpora}/{fingerprint}/done"),
    log:
        "results/logs/targets/{corpora}/{fingerprint}.log",
    benchmark:
        "results/benchmarks/targets/{corpora}/{fingerprint}.tsv"
    conda:
        study.environment
    threads: study.threads
    resources:
        **study.placement("cache_targets"),
        runtime=study.minutes,
        mem_mb=study.megabytes,
    params:
        script=study.script("cache_targets.py"),
        settings=study.settings,
        device=study.device,
        title=study.title,
    shell:
        "{params.script} --pieces {input.pieces:q} --settings {params.settings:q} --device {params.device:q}"
        " --title {params.title:q} --output {output:q} 2>&1 | tee {log:q}"


rule pretrain:
    """Teach a front-end and its encoder to predict the teacher's targets."""
    input:
        pieces=study.pieces,
        targets=study.targets,
        weights=study.weights,
    output:
        touch("results/pretrained/{name}/{fingerprint}/done"),
    log:
        "results/logs/pretrained/{name}/{fingerprint}.log",
    benchmark:
        "results/benchmarks/pretrained/{name}/{fingerprint}.tsv"
    conda:
        study.environment
    threads: study.threads
    resources:
        **study.placement("pretrain"),
        runtime=study.minutes,
        mem_mb=study.megabytes,
    params:
        script=study.script("pretrain.py"),
        settings=study.settings,
        card=study.card,  # what the weights will say of their data
        start=study.start,
        device=study.device,
        title=study.title,
    shell:
        "{params.script} --pieces {input.pieces:q} --targets {input.targets:q} --settings {params.settings:q}"
        " --card {params.card:q} --start {params.start:q} --device {params.device:q}"
        " --title {params.title:q} --output {output:q} 2>&1 | tee {log:q}"


rule collect_weights:
    """Put pretrained weights where users look for them."""
    input:
        run=study.pretrained,
    output:
        "results/weights/{name}.safetensors",
    log:
        "results/logs/weights/{name}.log",
    benchmark:
        "results/benchmarks/weights/{name}.tsv"
    localrule: True
    conda:
        study.environment
    resources:
        mem_mb=100,
    params:
        folder=subpath(input.run, parent=True),
    shell:
        "cp {params.folder:q}/weights.safetensors {output:q} 2> {log:q}"
