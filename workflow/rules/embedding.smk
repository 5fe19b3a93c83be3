rule embed:
    """Train an embedding on one fold at one k, or at all of them if they share their work."""
    input:
        unpack(lambda w: features_of(plan.embeddings[w.embedding])),
        dataset=dataset_of,
        graph=lambda w: [
            at(f"work/graphs/{job}.npz")
            for job in plan.graph_jobs(plan.embeddings[w.embedding], w.fold)
        ],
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
        runtime=lambda w, attempt: scaled(10, 12 if w.k == "all" else 3)(w, attempt),
    params:
        part=lambda w: plan.embeddings[w.embedding].embedding.name,
        settings=lambda w: values_of(plan.embeddings[w.embedding].embedding),
        feature_sets=lambda w: plan.embeddings[w.embedding].feature_names,
        sample=lambda w: plan.embeddings[w.embedding].sample,
        dimensions=lambda w: plan.every_k[w.embedding] if w.k == "all" else [int(w.k)],
        code=lambda w: code("embed", plan.embeddings[w.embedding].embedding),
    script:
        "../scripts/embed.py"
