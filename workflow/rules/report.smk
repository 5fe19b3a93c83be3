rule draw:
    """Figures, tables and the verdict, from the metrics."""
    input:
        when_stale("draw"),
        METRICS,
    output:
        [reported(path, "Figures") for path in PICTURES],
        [reported(path, "Tables") for path in TABLES],
        reported(at("verdict.txt"), "Findings"),
        OTHER_FORMS,
    log:
        at("logs/draw.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600),
        runtime=scaled(5),
    params:
        **job("draw"),
    shell:
        "{params.command} --log {log:q}"


rule figures:
    """Draw again from the stored metrics, whatever has changed since they were computed."""
    input:
        or_stop(unless_stored),
    log:
        at("logs/figures.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600),
        runtime=scaled(5),
    params:
        **job("figures"),
    shell:
        "{params.command} --log {log:q}"


rule report:
    """report.html."""
    input:
        when_stale("report"),
        metrics=METRICS,
        costs=at("costs.csv"),
        scores=scores_of(plan.taggers or ["frequent"], [0]),
        embeddings=lambda w: embeddings_of(plan.factorized, 0) if plan.factorized else [],
    output:
        reported(at("report.html"), "Findings"),
    log:
        at("logs/report.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(800, 20),
        runtime=scaled(10),
    params:
        **job("report"),
    shell:
        "{params.command} --log {log:q} --costs {input.costs:q} --scores {input.scores:q}"
        " --embeddings {input.embeddings:q} --report {output:q}"
