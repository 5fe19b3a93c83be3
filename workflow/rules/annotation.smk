rule annotate:
    """Score one fold's test tracks with one system, at every k."""
    input:
        when_stale("annotate"),
        unpack(lambda w: features_of(plan.systems[w.system])),
        dataset=dataset_of,
        embeddings=lambda w: embeddings_of(w.system, w.fold),
    output:
        at("scores/{system}/fold{fold}.parquet"),
    log:
        at("logs/annotate/{system}/fold{fold}.log"),
    benchmark:
        at("benchmarks/annotate/{system}/fold{fold}.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_input(800 + min(TRACKS // 4, 2000), 5),
        runtime=scaled(15, 4),
    params:
        **job("annotate"),
    shell:
        "{params.command} --log {log:q} --dataset {input.dataset:q}"
        " --features {input.features:q} --embeddings {input.embeddings:q} --scores {output:q}"


rule import_scores:
    """Check a table of outside predictions, and store it as a system's scores."""
    input:
        when_stale("import_scores"),
        DATASETS,
    output:
        scores_of(["{outside}"], plan.folds),
    log:
        at("logs/import_scores/{outside}.log"),
    priority: 1  # A bad table should stop the run before the long jobs.
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(700, 60 * settings.repeats),
        runtime=scaled(10, 0.5 * settings.repeats),
    params:
        **job("import_scores"),
    shell:
        "{params.command} --log {log:q} --datasets {input:q} --scores {output:q}"
