rule model:
    """The model that `smlentf train` writes, from the features that the run has."""
    input:
        unpack(lambda w: features_of(model_system())),
    output:
        "model.smlentf",
    log:
        "logs/model.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=by_input(800 + min(TRACKS // 4, 2000), 5),
        runtime=scaled(20, 6),
    params:
        spec=lambda w: spec(
            "model",
            *model_system().steps,
            system=model_system().name,
            settings=plan.reported_settings,
            depends_on=plan.content,
        ),
    shell:
        "job {params.spec:q} model --log {log} --features {input.features} --model {output}"
