localrules:
    draw,
    figures,
    report,


rule draw:
    """Figures and tables, from the metrics."""
    input:
        METRICS,
    output:
        DRAWN,
    log:
        "logs/draw.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600),
        runtime=scaled(5),
    params:
        spec=lambda w: spec("draw"),
    shell:
        "job {params.spec:q} draw --log {log}"


rule figures:
    """Draw again from the stored metrics, whatever has changed since they were computed."""
    input:
        unless_stored,
    log:
        "logs/figures.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600),
        runtime=scaled(5),
    params:
        spec=lambda w: spec("draw"),
    shell:
        "job {params.spec:q} draw --log {log}"


rule report:
    """report.html."""
    input:
        metrics=METRICS,
        embeddings=lambda w: embeddings_of(plan.factorized, 0) if plan.factorized else [],
    output:
        "report.html",
    log:
        "logs/report.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(800, 20),
        runtime=scaled(10),
    params:
        spec=lambda w: spec(
            "report",
            factorized=plan.factorized,
            dimensions=plan.dimensions(plan.factorized) if plan.factorized else [],
            depends_on=[templates_digest(), plan.result_settings],
        ),
    shell:
        "job {params.spec:q} report --log {log} --embeddings {input.embeddings} --report {output}"
