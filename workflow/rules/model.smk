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
            *model_system().parts,
            name=model_system().name,
            depends_on=[plan.content, plan.result_settings, "tags_per_track" in settings.given],
        ),
    shell:
        "job {params.spec:q} model --log {log} --features {input.features} --model {output}"
