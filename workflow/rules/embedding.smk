rule embed:
    """Train one embedding on one fold at one k."""
    input:
        unpack(lambda w: features_of(plan.embeddings[w.embedding])),
        dataset="work/dataset.parquet",
        graph=lambda w: (
            [f"work/graphs/fold{w.fold}.npz"] if plan.embeddings[w.embedding].uses_graph else []
        ),
    output:
        "work/embeddings/{embedding}/fold{fold}-k{k}.npz",
    log:
        "logs/embed/{embedding}/fold{fold}-k{k}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(700, 50),
        runtime=scaled(10, 1),
    params:
        spec=lambda w: spec(
            "embed",
            plan.embeddings[w.embedding].embedding,
            name=w.embedding,
            fold=int(w.fold),
            k=int(w.k),
        ),
    shell:
        "job {params.spec:q} embed --log {log} --dataset {input.dataset}"
        " --features {input.features} --graph {input.graph} --embedding {output}"
