rule model:
    """Train the model that `smlentf train` would write, from the features that the run has."""
    input:
        SOURCES,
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
        system=lambda w: plan.model_system().name,
        settings=lambda w: setup.model_settings(plan.model_system()),
        content=lambda w: inputs.content,
        code=lambda w: code("model", *plan.model_system().parts),
    script:
        "../scripts/model.py"
