rule weights:
    """Fetch the pretrained networks here, since a cluster's nodes may have no network."""
    input:
        when_stale("weights"),
    output:
        WEIGHTS,
    log:
        at("logs/weights.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(400),
        runtime=scaled(10),
    params:
        **job("weights"),
    shell:
        "{params.command} --log {log:q} --weights {output:q}"


rule extract:
    """One feature set, for one track or one batch."""
    input:
        when_stale("extract"),
        DEMO,
        weights=lambda w: weights_for([plan.features[w.features][0]]),
    output:
        at("work/shards/{features}/{batch}.npz"),
    log:
        at("logs/extract/{features}/{batch}.log"),
    benchmark:
        at("benchmarks/extract/{features}/{batch}.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_batch(800, 0.08),
        runtime=by_audio(10, 0.05),
    params:
        **job("extract"),
    shell:
        "{params.command} --log {log:q} --weights {input.weights:q} --shard {output:q}"


rule gather:
    """One table for a feature set, so that no fold depends on every track."""
    input:
        when_stale("gather"),
        lambda w: [at(f"work/shards/{w.features}/{batch}.npz") for batch in batches(w.features)],
    output:
        features=at("features/{features}.parquet"),
        bad=at("work/screen/{features}.json"),
    log:
        at("logs/gather/{features}.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_input(500, 5),
        runtime=scaled(5, 0.5),
    params:
        **job("gather"),
    shell:
        "{params.command} --log {log:q} --shards {input:q}"
        " --features {output.features:q} --bad {output.bad:q}"


rule screen:
    """Stop here, naming every bad track, unless they are to be skipped."""
    input:
        when_stale("screen"),
        at("work/screen/{features}.json"),
    output:
        at("work/screen/{features}.passed"),
    log:
        at("logs/screen/{features}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(300),
        runtime=scaled(5),
    params:
        **job("screen"),
    shell:
        "{params.command} --log {log:q} --bad {input:q} --passed {output:q}"
