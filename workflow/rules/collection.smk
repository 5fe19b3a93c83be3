rule render_demo:
    """Render the synthetic collection."""
    input:
        when_stale("render_demo"),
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
        **job("render_demo"),
    shell:
        "{params.command} --log {log:q} --table {output:q}"


rule dataset:
    """Fix the tracks, tags and folds. It waits for the features only if bad tracks are skipped."""
    input:
        when_stale("dataset"),
        demo=DEMO,
        bad=expand(
            at("work/screen/{features}.json"),
            features=plan.feature_tables if settings.skip_bad_tracks else [],
        ),
    output:
        dataset=at("work/dataset.parquet"),
        about=at("work/dataset.json"),
        left_out=at("left_out.csv"),
    log:
        at("logs/dataset.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600, 30),
        runtime=scaled(10, 1),
    params:
        **job("dataset"),
    shell:
        "{params.command} --log {log:q} --bad {input.bad:q} --dataset {output.dataset:q}"
        " --about {output.about:q} --left_out {output.left_out:q}"


rule repeat:
    """The same tracks, in the folds of the next seed."""
    input:
        when_stale("repeat"),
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
        **job("repeat"),
    shell:
        "{params.command} --log {log:q} --dataset {input:q} --repeated {output:q}"


rule folds:
    """List every track's fold, for taggers that are trained elsewhere."""
    input:
        when_stale("folds"),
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
        **job("folds"),
    shell:
        "{params.command} --log {log:q} --datasets {input:q} --table {output:q}"
