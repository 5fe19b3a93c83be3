localrules:
    screen,


rule extract:
    """One feature set, for one track or one batch."""
    input:
        DEMO,
    output:
        "work/shards/{features}/{batch}.npz",
    log:
        "logs/extract/{features}/{batch}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_batch(800, 0.08),
        runtime=by_audio(10, 0.05),
    params:
        spec=lambda w: plan.extraction(w.features, w.batch),
    shell:
        "job {params.spec:q} extract --log {log} --shard {output}"


rule gather:
    """One table for a feature set, so that no fold depends on every track."""
    input:
        shards,
    output:
        features="features/{features}.parquet",
        bad="work/screen/{features}.json",
    log:
        "logs/gather/{features}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_input(500, 5),
        runtime=scaled(5, 0.5),
    params:
        spec=lambda w: spec("gather"),
    shell:
        "job {params.spec:q} gather --log {log} --shards {input}"
        " --features {output.features} --bad {output.bad}"


rule screen:
    """Stop here, naming every bad track, unless they are to be skipped."""
    input:
        "work/screen/{features}.json",
    output:
        "work/screen/{features}.passed",
    log:
        "logs/screen/{features}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(300),
        runtime=scaled(5),
    params:
        spec=lambda w: spec("screen", skip=settings.skip_bad_tracks),
    shell:
        "job {params.spec:q} screen --log {log} --bad {input} --passed {output}"
