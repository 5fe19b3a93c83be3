rule download_encoder:
    """Fetch an encoder here, since a cluster's nodes may have no network, and record its revision."""
    input:
        RECORD,
    output:
        at("encoders/{encoder}.json"),
    log:
        at("logs/download_encoder/{encoder}.log"),
    priority: 1  # A wrong name should stop the run before the long jobs.
    localrule: True
    conda:
        ENCODERS_ENVIRONMENT
    resources:
        mem_mb=scaled(1500),
        runtime=scaled(60),
    params:
        source=lambda w: setup.encoder_source(w.encoder, settings),
    script:
        "../scripts/download_encoder.py"


rule encode:
    """Run an encoder over one batch, and keep the statistics of every layer's frames."""
    input:
        DEMO,
        record=lambda w: at(f"encoders/{plan.encoders[w.encoder].name}.json"),
    output:
        at("work/encoded/{encoder}/{batch}.npz"),
    log:
        at("logs/encode/{encoder}/{batch}.log"),
    benchmark:
        at("benchmarks/encode/{encoder}/{batch}.tsv")
    conda:
        ENCODERS_ENVIRONMENT
    threads: 8  # So that a machine holds few copies of the network at a time.
    resources:
        mem_mb=scaled(6000),
        runtime=by_size(
            20, 0.5, lambda w: inputs.megabytes(plan.encoder_batches[w.encoder][w.batch])
        ),
    params:
        part=lambda w: plan.encoders[w.encoder].name,
        source=lambda w: setup.encoder_source(plan.encoders[w.encoder].name, settings),
        settings=lambda w: plan.encoders[w.encoder].hearing,
        paths=lambda w: inputs.paths(plan.encoder_batches[w.encoder][w.batch]),
        audio=lambda w: inputs.audio(plan.encoder_batches[w.encoder][w.batch]),
        version=lambda w: plan.encoders[w.encoder].version,  # Any edit to the code would cost hours.
    script:
        "../scripts/encode.py"


rule pool:
    """Take one layer and one pooling from an encoder's batches."""
    input:
        lambda w: [
            at(f"work/encoded/{job}.npz") for job in plan.encoder_jobs(plan.features[w.features])
        ],
    output:
        at("work/shards/{features}/pooled.npz"),
    log:
        at("logs/extract/{features}/pooled.log"),
    benchmark:
        at("benchmarks/extract/{features}/pooled.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600, 30),
        runtime=scaled(5, 0.5),
    params:
        part=lambda w: plan.features[w.features].name,
        pooling=lambda w: plan.features[w.features].pooling,
        layer=lambda w: plan.features[w.features].layer,
        code=lambda w: code("pool"),
    script:
        "../scripts/pool.py"
