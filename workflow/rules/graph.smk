rule graph:
    """The label graphs of one fold's training tracks."""
    input:
        when_stale("graph"),
        dataset_of,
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
        **job("graph"),
    shell:
        "{params.command} --log {log:q} --dataset {input:q} --graph {output:q}"
