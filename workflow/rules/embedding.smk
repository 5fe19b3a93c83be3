rule embed:
    """Train one embedding on one fold at one k or several."""
    input:
        when_stale("embed"),
        unpack(lambda w: features_of(plan.embeddings[w.embedding])),
        dataset=dataset_of,
        graph=graph_of,
    output:
        at("work/embeddings/{embedding}/fold{fold}-k{k}.npz"),
    log:
        at("logs/embed/{embedding}/fold{fold}-k{k}.log"),
    benchmark:
        at("benchmarks/embed/{embedding}/fold{fold}-k{k}.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(700, 50),
        runtime=scaled(10, 3),
    params:
        **job("embed"),
    shell:
        "{params.command} --log {log:q} --dataset {input.dataset:q}"
        " --features {input.features:q} --graph {input.graph:q} --embedding {output:q}"
