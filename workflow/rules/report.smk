PRESENTATION = "collection_name", "figure_precision", "figure_systems", "table_columns"


rule draw:
    """Make the figures, the tables and the verdict from the metrics."""
    input:
        METRICS,
        STYLE,
    output:
        list(reported(DRAWN)),
    log:
        at("logs/draw.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(600),
        runtime=scaled(5),
    params:
        settings=settings.pick(*PRESENTATION),
        style=lambda w: inputs.stamps(settings.figure_style),
        code=lambda w: code("draw"),
    script:
        "../scripts/draw.py"


# It makes the same files as `draw`, so Snakemake knows which of the two has made them last.
use rule draw as figures with:
    input:
        lambda w: [] if all(map(os.path.exists, rules.evaluate.output.metrics)) else METRICS,
        STYLE,
    output:
        in_forms(["figure1", "systems", "rare_tags"], "png", "pdf", "csv"),
        in_forms(["table1", "table2"], "csv", "md", "tex"),
        at("verdict.txt"),
    log:
        at("logs/figures.log"),
    params:
        settings=settings.pick(*PRESENTATION),
        files=lambda w: inputs.stamps(settings.figure_style, *rules.evaluate.output.metrics),
        code=lambda w: code("draw"),


ruleorder: draw > figures


rule report:
    """Write report.html."""
    input:
        SOURCES,
        STYLE,
        metrics=METRICS,
        revisions=REVISIONS,
        costs=at("costs.csv"),
        scores=scores_of(plan.taggers or ["frequent"], [0]),
        embeddings=embeddings_of(plan.factorized, 0) if plan.factorized else [],
    output:
        list(reported([at("report.html")])),
    log:
        at("logs/report.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(800, 20),
        runtime=scaled(10),
    params:
        settings=lambda w: chosen(settings, *settings.values().keys() - {"tracks_per_job"}),
        content=lambda w: inputs.content,
        style=lambda w: inputs.stamps(settings.figure_style),
        factorized=plan.factorized,
        dimensions=plan.dimensions(plan.factorized) if plan.factorized else [],
        code=lambda w: code("report"),
    script:
        "../scripts/report.py"
