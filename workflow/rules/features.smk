rule weights:
    """Fetch the pretrained networks here, since a cluster's nodes may have no network."""
    input:
        RECORD,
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
        code=lambda w: code("weights"),
    script:
        "../scripts/weights.py"


rule extract:
    """Compute one feature set for one track, or for one batch."""
    input:
        RECORD,
        DEMO,
        weights=lambda w: weights_for([plan.features[w.features]]),
    output:
        at("work/shards/{features}/{batch}.npz"),
    log:
        at("logs/extract/{features}/{batch}.log"),
    benchmark:
        at("benchmarks/extract/{features}/{batch}.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_size(800, 0.08, lambda w: len(plan.batches[w.features][w.batch])),
        runtime=by_size(10, 0.05, lambda w: inputs.megabytes(plan.batches[w.features][w.batch])),
    params:
        part=lambda w: plan.features[w.features].name,
        settings=lambda w: values_of(plan.features[w.features]),
        paths=lambda w: inputs.paths(plan.batches[w.features][w.batch]),
        audio=lambda w: inputs.audio(plan.batches[w.features][w.batch]),
        code=lambda w: code("extract", plan.features[w.features]),
    script:
        "../scripts/extract.py"


rule look_up:
    """Read every track's features from a table or from arrays that were computed elsewhere."""
    input:
        RECORD,
        SOURCES_AT_ANY_AGE,
        lambda w: users_file(f"features-{w.features}", plan.features[w.features].file()),
    output:
        at("work/shards/{features}/table.npz"),
    log:
        at("logs/extract/{features}/table.log"),
    benchmark:
        at("benchmarks/extract/{features}/table.tsv")
    conda:
        ENVIRONMENT
    resources:
        # No table is larger than this, and arrays are read one by one.
        mem_mb=lambda w, input, attempt: scaled(800 + 10 * min(input.size_mb, 256), 30)(w, attempt),
        runtime=lambda w, input, attempt: scaled(10 + input.size_mb / 100, 2)(w, attempt),
    params:
        part=lambda w: plan.features[w.features].name,
        settings=lambda w: values_of(plan.features[w.features]),
        tracks=lambda w: inputs.tracks,
        table=lambda w: inputs.stamps(plan.features[w.features].file()),
        code=lambda w: code("look_up", plan.features[w.features]),
    script:
        "../scripts/look_up.py"


rule gather:
    """Join a feature set's batches into one table, so that no fold depends on every track."""
    input:
        lambda w: [at(f"work/shards/{w.features}/{name}.npz") for name in plan.batches[w.features]],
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
        code=lambda w: code("gather"),
    script:
        "../scripts/gather.py"


rule screen:
    """Stop here, naming every bad track, unless they are to be skipped."""
    input:
        at("work/screen/{features}.json"),
    output:
        touch(at("work/screen/{features}.passed")),
    log:
        at("logs/screen/{features}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(300),
        runtime=scaled(5),
    params:
        settings=settings.pick("skip_bad_tracks"),
    script:
        "../scripts/screen.py"
