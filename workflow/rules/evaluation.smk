rule evaluate:
    """Metrics by fold and by tag, their summary, paired differences and suggestions."""
    input:
        when_stale("evaluate"),
        about=at("work/dataset.json"),
        scores=lambda w: scores_of(plan.compared, plan.folds),
    output:
        METRICS,
        reported(at("summary.csv"), "Tables"),
        reported(at("comparisons.csv"), "Tables"),
        at("tags.csv"),
        at("suggestions.csv"),
    log:
        at("logs/evaluate.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(700, 60 * settings.repeats),
        runtime=scaled(10, 0.5 * settings.repeats),
    params:
        **job("evaluate"),
    shell:
        "{params.command} --log {log:q} --about {input.about:q} --scores {input.scores:q}"


rule costs:
    """Each system's time and memory, from the jobs' benchmarks."""
    input:
        when_stale("costs"),
        metrics=METRICS,
        benchmarks=benchmarks,
    output:
        reported(at("costs.csv"), "Tables"),
        at("costs.md"),
        at("costs.tex"),
    log:
        at("logs/costs.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600),
        runtime=scaled(5),
    params:
        **job("costs"),
    shell:
        "{params.command} --log {log:q} --benchmarks {input.benchmarks:q}"
