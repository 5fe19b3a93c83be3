rule annotate:
    """Score one fold's test tracks with one system, at every k."""
    input:
        unpack(lambda w: features_of(plan.systems[w.system])),
        unpack(lambda w: screened_tables("degraded", plan.systems[w.system].degraded_features)),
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
        settings=lambda w: setup.annotation_settings(plan.systems[w.system]),
        sample=lambda w: plan.systems[w.system].sample,
        dimensions=lambda w: plan.dimensions(w.system),
        code=lambda w: code("annotate", plan.systems[w.system].annotator),
    script:
        "../scripts/annotate.py"


rule import_scores:
    """Check a table of outside predictions, and store it as a system's scores."""
    input:
        SOURCES_AT_ANY_AGE,
        lambda w: users_file(f"scores-{w.outside}", settings.outside_scores[w.outside]),
        datasets=DATASETS,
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
        table=lambda w: inputs.stamps(settings.outside_scores[w.outside]),
        tracks=lambda w: inputs.tracks,
        code=lambda w: code("import_scores"),
    script:
        "../scripts/import_scores.py"
