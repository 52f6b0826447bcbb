rule cache_features:
    """Compute a fixed front-end's features once, for all cells of a dataset."""
    input:
        audio=study.audio,
        weights=study.weights,  # that this study pretrains; `frontend` has their path
    output:
        touch("results/features/{dataset}/{frontend}/{fingerprint}/done"),
    log:
        "results/logs/features/{dataset}/{frontend}/{fingerprint}.log",
    benchmark:
        "results/benchmarks/features/{dataset}/{frontend}/{fingerprint}.tsv"
    conda:
        study.environment
    threads: study.caching_threads
    resources:
        **study.placement("cache_features"),
        runtime=study.minutes,
        mem_mb=study.megabytes,
    params:
        script=study.script("cache_features.py"),
        frontend=study.frontend,
        degradation=study.degradation,
    shell:
        "{params.script} --audio {input.audio:q} --frontend {params.frontend:q}"
        " --degradation {params.degradation:q} --output {output:q} 2>&1 | tee {log:q}"


rule generate_examples:
    """Train a GAN on one training set, and draw more examples from it."""
    input:
        clips=study.clips,
        split=study.split,
        features=study.features,
    output:
        touch("results/generated/{dataset}/{protocol}/{frontend}/seed{seed}-{fingerprint}/done"),
    log:
        "results/logs/generated/{dataset}/{protocol}/{frontend}/seed{seed}-{fingerprint}.log",
    benchmark:
        "results/benchmarks/generated/{dataset}/{protocol}/{frontend}/seed{seed}-{fingerprint}.tsv"
    conda:
        study.environment
    threads: study.threads
    resources:
        **study.placement("generate_examples"),
        runtime=study.minutes,
        mem_mb=study.megabytes,
    params:
        script=study.script("generate_examples.py"),
        settings=study.settings,
        frontend=study.frontend,
        degradation=study.degradation,
        device=study.device,
        title=study.title,
    shell:
        "{params.script} --clips {input.clips:q} --split {input.split:q} --features {input.features:q}"
        " --settings {params.settings:q} --frontend {params.frontend:q}"
        " --degradation {params.degradation:q} --seed {wildcards.seed} --device {params.device:q}"
        " --title {params.title:q} --output {output:q} 2>&1 | tee {log:q}"


rule train_cell:
    """Train one system on one split, and predict its test set."""
    input:
        audio=study.audio,
        clips=study.clips,
        split=study.split,
        features=study.features,  # of a fixed front-end
        generated=study.generated,  # of a system with a GAN
    output:
        touch("results/cells/{dataset}/{protocol}/{system}/seed{seed}-{fingerprint}/done"),
    log:
        "results/logs/cells/{dataset}/{protocol}/{system}/seed{seed}-{fingerprint}.log",
    benchmark:
        "results/benchmarks/cells/{dataset}/{protocol}/{system}/seed{seed}-{fingerprint}.tsv"
    group:
        study.group if study.cluster.cells_per_job > 1 else None
    conda:
        study.environment
    threads: study.threads
    resources:
        **study.placement("train_cell"),
        runtime=study.minutes,
        mem_mb=study.megabytes,
    params:
        script=study.script("train_cell.py"),
        settings=study.settings,  # of the front-end, the model and training
        device=study.device,
        origin=study.origin,
        title=study.title,
    shell:
        "{params.script} --audio {input.audio:q} --clips {input.clips:q} --split {input.split:q}"
        " --features {input.features:q} --generated {input.generated:q} --settings {params.settings:q}"
        " --seed {wildcards.seed} --device {params.device:q} --origin {params.origin:q}"
        " --title {params.title:q} --output {output:q} 2>&1 | tee {log:q}"


rule measure_cell:
    """Measure a trained cell: its cost, its robustness, or another of the measures."""
    input:
        cell=study.cell,
        audio=study.audio,
        clips=study.clips,
        split=study.split,
        features=study.features,
    output:
        touch("results/cells/{dataset}/{protocol}/{system}/seed{seed}-{cell}/{measure}-{fingerprint}.done"),
    log:
        "results/logs/measures/{dataset}/{protocol}/{system}/seed{seed}-{cell}/{measure}-{fingerprint}.log",
    benchmark:
        "results/benchmarks/measures/{dataset}/{protocol}/{system}/seed{seed}-{cell}/{measure}-{fingerprint}.tsv"
    conda:
        study.environment
    threads: study.threads
    resources:
        **study.placement("measure_cell"),
        runtime=study.minutes,
        mem_mb=study.megabytes,
    params:
        script=study.script("measure_cell.py"),
        settings=study.settings,
        allow=study.allow,  # the import paths of the user's own front-end and model
        device=study.device,
    shell:
        "{params.script} --measure {wildcards.measure} --cell {input.cell:q} --audio {input.audio:q}"
        " --clips {input.clips:q} --split {input.split:q} --features {input.features:q}"
        " --settings {params.settings:q}"
        " --allow {params.allow:q} --device {params.device:q} --output {output:q} 2>&1 | tee {log:q}"
