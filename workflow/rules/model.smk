rule model:
    """The model that `smlentf train` writes, from the features that the run has."""
    input:
        when_stale("model"),
        unpack(lambda w: features_of(plan.model_system())),
    output:
        at("model.smlentf"),
    log:
        at("logs/model.log"),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_input(800 + min(TRACKS // 4, 2000), 5),
        runtime=scaled(20, 6),
    params:
        **job("model"),
    shell:
        "{params.command} --log {log:q} --features {input.features:q} --model {output:q}"
