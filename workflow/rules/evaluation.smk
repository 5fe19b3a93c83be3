rule evaluate:
    """Metrics by fold and by tag, their summary, paired differences and suggestions."""
    input:
        about="work/dataset.json",
        scores=lambda w: expand(
            "scores/{system}/fold{fold}.parquet", system=plan.systems, fold=plan.folds
        ),
    output:
        METRICS,
        "summary.csv",
        "comparisons.csv",
        "tags.csv",
        "suggestions.csv",
    log:
        "logs/evaluate.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(700, 60),
        runtime=scaled(10, 0.5),
    params:
        spec=lambda w: spec(
            "evaluate",
            audio_systems=plan.audio_systems,
            depends_on=settings.pick("ranking", "tags_per_track", "lambda"),
        ),
    shell:
        "job {params.spec:q} evaluate --log {log} --about {input.about} --scores {input.scores}"
