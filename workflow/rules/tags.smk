rule tag:
    """Apply the model to one batch of the untagged tracks."""
    input:
        when_stale("tag"),
        model=[] if settings.model else at("model.smlentf"),
        weights=or_stop(
            lambda w: weights_for(this.untagged.features or plan.model_system().features)
        ),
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
        runtime=by_untagged_audio(10, 0.05),
    params:
        **job("tag"),
    shell:
        "{params.command} --log {log:q} --weights {input.weights:q} --tagged {output:q}"


rule tagged:
    """tagged.parquet. Its job finds the batches in their index, since they may be thousands."""
    input:
        when_stale("tagged"),
        lambda w: [at(f"work/tagged/{batch}.parquet") for batch in this.untagged.batches],
    output:
        at("tagged.parquet"),
    log:
        at("logs/tagged.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=scaled(1000),
        runtime=by_input(10, 0.01),
    params:
        **job("tagged"),
    shell:
        "{params.command} --log {log:q} --tagged {output:q}"


rule tags:
    """Tag the music in `untagged`."""
    input:
        at("tagged.parquet"),
    localrule: True
