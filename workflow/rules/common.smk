# Checks before any work, and what the rules share.
import os
import re

from smlentf.core.errors import short_errors, warn
from smlentf.method.features.weights import UNPACKED
from smlentf.library.sources import SOURCE_SETTINGS
from smlentf.pipeline import folder
from smlentf.pipeline import setup
from smlentf.pipeline.fingerprint import code
from smlentf.pipeline.inputs import Inputs
from smlentf.pipeline.plan import Plan
from smlentf.pipeline.setup import chosen, values_of
from smlentf.systems.system import GRAPH_SETTINGS

STARTED_IN = Path.cwd()
with short_errors():
    settings = setup.settings_of_module(config) if IS_MODULE else setup.settings_of(GIVEN, config)
    PREFIX = setup.prefix_in_module(settings, config) if IS_MODULE else ""
    plan = Plan(settings)
    warn(plan.review(tables_exist=not IS_MODULE))
    AS_TYPED = setup.as_typed(settings.results_folder, config)

if not IS_MODULE:

    # Snakemake's record of the jobs then lies in the results folder, and moves with it.
    workdir: settings.results_folder


with short_errors():
    if not IS_MODULE:
        folder.enter(settings)  # Even with --directory, which turns `workdir` off.
    inputs = Inputs(plan, PREFIX, config if IS_MODULE else None)
config = setup.for_scripts(plan, PREFIX)


def at(path):
    """Return the path of a file in the results folder."""
    return PREFIX + path


def in_forms(names, *suffixes):
    return [at(f"{name}.{suffix}") for name in names for suffix in suffixes]


def scores_of(systems, folds):
    return [at(f"scores/{name}/fold{fold}.parquet") for name in systems for fold in folds]


ENVIRONMENT = str(BASE / "envs/smlentf.yaml")
ENCODERS_ENVIRONMENT = str(BASE / "envs/encoders.yaml")
TRACKS = len(plan.collection.tracks)
RECORD = local(inputs.record)
WEIGHTS = at(f"work/weights/{UNPACKED}")
DEMO = [at("demo/tracks.csv")] if plan.is_demo else []
DATASETS = [
    at(f"work/repeats/{repeat}.parquet" if repeat else "work/dataset.parquet")
    for repeat in range(settings.repeats)
]
METRICS = [
    *in_forms(["metrics/folds", "metrics/tags", "metrics/reliability"], "parquet"),
    *([at("metrics/resamples.parquet")] if plan.folds_per_repeat == 1 else []),
    at("metrics/about.json"),
]
EVALUATED = in_forms(["summary", "comparisons", "tags", "suggestions"], "csv")
REVISIONS = sorted({at(f"encoders/{part.name}.json") for part in plan.encoders.values()})
COSTS = in_forms(["costs"], "csv", "md", "tex")
DRAWN = [
    *in_forms(plan.figures, "png", "pdf", "csv"),
    *in_forms(plan.tables, "csv", "md", "tex"),
    at("verdict.txt"),
]
SCORES_AND_FEATURES = [
    *scores_of(plan.compared, plan.folds),
    *(at(f"features/{name}.parquet") for name in plan.feature_tables),
]
# Two rules write under scores/, and each must match only its own systems' names.
OUTSIDE = "|".join(map(re.escape, settings.outside_scores)) or "(?!)"


wildcard_constraints:
    fold=r"\d+",
    repeat=r"\d+",
    k=r"\d+|all",
    batch="[^/]+-[0-9a-f]+",
    features="[^/]+",
    encoder="[^/]+",
    graph="[^/]+",
    system=f"(?!(?:{OUTSIDE})/)[^/]+",
    outside=OUTSIDE,
    embedding="[^/]+",


def users_file(role, path):
    """Return the input that stands for a file of the user's. A module's prefix skips it."""
    return [local(name) for name in inputs.names(role, path)]


def source_files():
    return [name for source in inputs.sources.items() for name in users_file(*source)]


SOURCES = DEMO + source_files()
# For the jobs that follow only part of the table, by a hash in their params.
SOURCES_AT_ANY_AGE = DEMO + ancient(source_files())
STYLE = users_file("figure_style", settings.figure_style)


def weights_for(parts):
    return [WEIGHTS] if any(getattr(part, "needs_weights", False) for part in parts) else []


def screened_tables(role, parts):
    names = [plan.features_name(part) for part in parts]
    return {
        role: [at(f"features/{name}.parquet") for name in names],
        f"{role}_passed": [at(f"work/screen/{name}.passed") for name in names],
    }


def features_of(system):
    return screened_tables("features", system.features)


def dataset_of(wildcards):
    return DATASETS[int(wildcards.fold) // plan.folds_per_repeat]


def embeddings_of(system, fold):
    return [at(f"work/embeddings/{job}.npz") for job in plan.embedding_jobs(system, fold)]


def reported(paths):
    """Mark the pictures and tables among some outputs for `snakemake --report`."""
    categories = {".png": "Figures", ".csv": "Tables", ".txt": "Findings", ".html": "Findings"}
    for path in paths:
        name, suffix = Path(path).stem, Path(path).suffix
        is_sweep = Path(path).parent.name == "sweeps" or name == "lambda_sweep"
        caption = BASE / f"workflow/report/{'sweep' if is_sweep else name}.rst"
        is_figure_data = suffix == ".csv" and path.removesuffix("csv") + "png" in paths
        if suffix in categories and caption.exists() and not is_figure_data:
            path = report(path, str(caption), categories[suffix], labels={"name": name})
        yield path


def scaled(base, per_thousand_tracks=0):
    """Return a resource that grows with the collection, and doubles on each retry."""
    return lambda wildcards, attempt: round(
        (base + per_thousand_tracks * TRACKS / 1000) * 2 ** (attempt - 1)
    )


def by_input(base, per_megabyte):
    """Return a resource that grows with the job's input files, and doubles on each retry."""
    return lambda wildcards, input, attempt: round(
        (base + per_megabyte * input.size_mb) * 2 ** (attempt - 1)
    )


def by_size(base, per_unit, size):
    """Return a resource that grows with `size(wildcards)`, and doubles on each retry."""
    return lambda wildcards, attempt: round(
        (base + per_unit * size(wildcards)) * 2 ** (attempt - 1)
    )
