# Keeps the results folder to one run at a time and to one collection, and names its files.


onstart:
    with short_errors():
        folder.claim(settings, GIVEN.get("smlentf_force", False))


if IS_MODULE:  # A module has no `onstart`.
    with short_errors():
        config["owner"] = folder.check_module(settings, Path(rules.evaluate.output[0]).parent)

elif STARTED_IN != Path.cwd():
    # The rules' paths start in the results folder. These targets start where the command did.
    NAMES = ["report.html", "folds.csv", "left_out.csv", "model.smlentf", "tagged.parquet"]
    for name in [*NAMES, *EVALUATED, *DRAWN, *COSTS, *METRICS, *SCORES_AND_FEATURES]:

        rule:
            name:
                f"{AS_TYPED}/{name}"
            input:
                name,
            localrule: True
