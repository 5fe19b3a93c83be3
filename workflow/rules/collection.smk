rule render_demo:
    """Render the synthetic collection."""
    input:
        RECORD,
    output:
        at("demo/tracks.csv"),
    log:
        at("logs/render_demo.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(400),
        runtime=scaled(5, 2),
    params:
        settings=settings.pick("seed", "demo_tracks"),
        code=lambda w: code("render_demo"),
    script:
        "../scripts/render_demo.py"


rule dataset:
    """Fix the tracks, tags and folds. It waits for the features only if bad tracks are skipped."""
    input:
        RECORD,
        # An edit that changes no tag, artist or fold, such as that of a title, trains nothing.
        lambda w: SOURCES_AT_ANY_AGE if inputs.has_labels(rules.dataset.output.labels) else SOURCES,
        bad=expand(
            at("work/screen/{features}.json"),
            features=plan.feature_tables if settings.skip_bad_tracks else [],
        ),
    output:
        dataset=at("work/dataset.parquet"),
        about=at("work/dataset.json"),
        labels=at("work/labels.txt"),
        left_out=at("left_out.csv"),
    log:
        at("logs/dataset.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600, 30),
        runtime=scaled(10, 1),
    params:
        settings=chosen(settings, *SOURCE_SETTINGS, "folds"),
        labels=lambda w: inputs.labels,
        audio=lambda w: inputs.audio(plan.collection.tracks),  # Copies share a fold.
        code=lambda w: code("dataset"),
    script:
        "../scripts/dataset.py"


rule repeat:
    """Put the same tracks into the folds of the next seed."""
    input:
        at("work/dataset.parquet"),
    output:
        at("work/repeats/{repeat}.parquet"),
    log:
        at("logs/repeat/{repeat}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600, 30),
        runtime=scaled(10),
    params:
        settings=settings.pick("seed"),
        keep_folds=plan.collection.has_folds,
        code=lambda w: code("repeat"),
    script:
        "../scripts/repeat.py"


rule folds:
    """List every track's fold, for taggers that are trained elsewhere."""
    input:
        DATASETS,
    output:
        at("folds.csv"),
    log:
        at("logs/folds.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600, 30),
        runtime=scaled(5),
    params:
        code=lambda w: code("folds"),
    script:
        "../scripts/folds.py"
