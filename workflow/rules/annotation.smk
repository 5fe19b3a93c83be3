rule annotate:
    """Score one fold's test tracks with one system, at every k."""
    input:
        unpack(lambda w: features_of(plan.systems[w.system])),
        dataset="work/dataset.parquet",
        embeddings=lambda w: embeddings_of(w.system, w.fold),
    output:
        "scores/{system}/fold{fold}.parquet",
    log:
        "logs/annotate/{system}/fold{fold}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_input(800 + min(TRACKS // 4, 2000), 5),
        runtime=scaled(15, 4),
    params:
        spec=lambda w: spec(
            "annotate",
            plan.systems[w.system].annotator,
            name=w.system,
            fold=int(w.fold),
            dimensions=plan.dimensions(w.system),
            depends_on=settings.projection if plan.systems[w.system].embedding else None,
        ),
    shell:
        "job {params.spec:q} annotate --log {log} --dataset {input.dataset}"
        " --features {input.features} --embeddings {input.embeddings} --scores {output}"
