rule graph:
    """Build the label graphs of one fold's training tracks."""
    input:
        dataset=dataset_of,
    output:
        at("work/graphs/{graph}/fold{fold}.npz"),
    log:
        at("logs/graph/{graph}/fold{fold}.log"),
    benchmark:
        at("benchmarks/graph/{graph}/fold{fold}.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(700, 30),
        runtime=scaled(10, 2),
    params:
        settings=lambda w: plan.graphs[w.graph].settings.pick(*GRAPH_SETTINGS),
        sample=lambda w: plan.graphs[w.graph].sample,
        code=lambda w: code("graph"),
    script:
        "../scripts/graph.py"
