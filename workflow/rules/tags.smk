from smlentf.pipeline.untagged import Untagged

untagged = Untagged(settings, inputs.lists_folder)


rule tag:
    """Apply the model to one batch of the untagged tracks."""
    input:
        RECORD,
        listing=local(f"{inputs.lists_folder}/{{batch}}.json"),
        model=users_file("model", settings.model) if settings.model else at("model.smlentf"),
        weights=lambda w: weights_for(untagged.parts or plan.model_system().parts),
    output:
        at("work/tagged/{batch}.parquet"),
    log:
        at("logs/tag/{batch}.log"),
    benchmark:
        at("benchmarks/tag/{batch}.tsv")
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(1500),
        runtime=by_size(10, 0.05, lambda w: untagged.megabytes(w.batch)),
    params:
        settings=lambda w: untagged.settings,
        files=lambda w: untagged.other_files,
        code=lambda w: code("tag", *untagged.parts),
    script:
        "../scripts/tag.py"


rule tagged:
    """Join the tagged batches. It is local, so that no cluster job searches the whole library."""
    input:
        lambda w: [at(f"work/tagged/{batch}.parquet") for batch in untagged.batches],
    output:
        at("tagged.parquet"),
    log:
        at("logs/tagged.log"),
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(1000),
        runtime=by_input(10, 0.01),
    params:
        code=lambda w: code("tagged"),
    script:
        "../scripts/tagged.py"


rule tags:
    """Tag the music in `untagged`."""
    input:
        at("tagged.parquet"),
    localrule: True
