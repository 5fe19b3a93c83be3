localrules:
    render_demo,


rule render_demo:
    """Render the synthetic collection."""
    output:
        "demo/tracks.csv",
    log:
        "logs/render_demo.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(400),
        runtime=scaled(5, 2),
    params:
        spec=lambda w: spec("render", seed=settings.seed, count=settings.demo_tracks),
    shell:
        "job {params.spec:q} render --log {log} --table {output}"


rule dataset:
    """Fix the tracks, tags and folds. It waits for the features only if bad tracks are skipped."""
    input:
        demo=DEMO,
        bad=expand(
            "work/screen/{features}.json",
            features=plan.feature_sets if settings.skip_bad_tracks else [],
        ),
    output:
        dataset="work/dataset.parquet",
        about="work/dataset.json",
        left_out="left_out.csv",
    log:
        "logs/dataset.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600, 30),
        runtime=scaled(10, 1),
    params:
        spec=lambda w: spec(
            "dataset",
            depends_on=[plan.content, settings.folds, plan.stamps(plan.collection.tracks)],
        ),
    shell:
        "job {params.spec:q} dataset --log {log} --bad {input.bad}"
        " --dataset {output.dataset} --about {output.about} --left_out {output.left_out}"
