rule evaluate:
    """Compute the metrics by fold and by tag, their summary, paired differences and suggestions."""
    input:
        about=at("work/dataset.json"),
        dataset=DATASETS[0],
        scores=scores_of(plan.compared, plan.folds),
    output:
        list(reported(EVALUATED)),
        metrics=METRICS,
    log:
        at("logs/evaluate.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(700, 60 * settings.repeats),
        runtime=scaled(10, 0.5 * settings.repeats),
    params:
        settings=settings.pick("ranking", "tags_per_track", "repeats", "seed", "figure_precision"),
        judging=plan.judging,
        facts=plan.facts,
        code=lambda w: code("evaluate", *(system.annotator for system in plan.systems.values())),
    script:
        "../scripts/evaluate.py"


rule costs:
    """Add up each system's time and memory, from the jobs' benchmarks."""
    input:
        metrics=METRICS,
        benchmarks=lambda w: [at(f"benchmarks/{job}.tsv") for job in plan.timed_jobs()],
    output:
        list(reported(COSTS)),
    log:
        at("logs/costs.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600),
        runtime=scaled(5),
    params:
        settings=settings.pick("collection_name"),
        stages=lambda w: {name: plan.stages(name) for name in plan.systems},
        code=lambda w: code("costs"),
    script:
        "../scripts/costs.py"
