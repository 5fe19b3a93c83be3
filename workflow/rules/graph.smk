rule graph:
    """The label graphs of one fold's training tracks."""
    input:
        "work/dataset.parquet",
    output:
        "work/graphs/fold{fold}.npz",
    log:
        "logs/graph/fold{fold}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(700, 30),
        runtime=scaled(10, 2),
    params:
        spec=lambda w: spec("graph", fold=int(w.fold), **settings.pick("beta", "l1_solver")),
    shell:
        "job {params.spec:q} graph --log {log} --dataset {input} --graph {output}"
