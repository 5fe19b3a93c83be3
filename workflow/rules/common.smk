# Checks before any work, and what the rules share.
import os
import re

from smlentf.core.errors import SmlentfError, describe
from smlentf.features.weights import UNPACKED
from smlentf.pipeline import display, folder, handover, host
from smlentf.pipeline.run import Run


def or_stop(function):
    """Snakemake would wrap an error of ours in a traceback, even a SystemExit."""

    def guarded(argument):
        try:
            return function(argument)
        except (SmlentfError, OSError) as error:
            print(f"Error: {describe(error)}", file=sys.stderr, flush=True)
            os._exit(1)

    return guarded


this = or_stop(lambda values: Run(workflow, values))(config)
plan, settings = this.plan, this.plan.settings

if not this.is_module:

    envvars:
        handover.VARIABLE,


if this.must_change_folder:

    workdir: str(this.folder)


def at(path):
    """In the results folder."""
    return this.prefix + path


ENVIRONMENT = str(BASE / "envs/smlentf.yaml")
TRACKS = len(plan.collection.tracks)
PICTURES = [at(f"{name}.png") for name in plan.figures]
TABLES = [at(f"{name}.csv") for name in plan.tables]
OTHER_FORMS = [
    *(at(f"{name}.{suffix}") for name in plan.figures for suffix in ("pdf", "csv")),
    *(at(f"{name}.{suffix}") for name in plan.tables for suffix in ("md", "tex")),
]
METRICS = expand(
    at("metrics/{name}"),
    name=["folds.parquet", "tags.parquet", "reliability.parquet", "about.json"],
)
DEMO = [at("demo/tracks.csv")] if plan.is_demo else []
WEIGHTS = at(f"work/weights/{UNPACKED}")
DATASETS = [
    at(f"work/repeats/{repeat}.parquet" if repeat else "work/dataset.parquet")
    for repeat in range(settings.repeats)
]
# Two rules write under scores/, and each must match only its own systems' names.
OUTSIDE = "|".join(map(re.escape, settings.outside_scores)) or "(?!)"


wildcard_constraints:
    fold=r"\d+",
    repeat=r"\d+",
    k=r"\d+(-k\d+)*",
    batch=r"\d+-[0-9a-f]+",
    features="[^/]+",
    graph="[^/]+",
    system=f"(?!(?:{OUTSIDE})/)[^/]+",
    outside=OUTSIDE,
    embedding="[^/]+",


def job(rule):
    """A rule's params: the command of its job, and what that depends on (pipeline/specs.py).

    Snakemake does not follow a param that takes `output`, so paths in the command may change.
    """
    return {
        "command": lambda wildcards, output: this.command(rule, wildcards),
        "digest": lambda wildcards: this.spec(rule, wildcards).digest,
    }


def when_stale(rule):
    """An input function that names no file, and has the job run if it is out of date."""

    def check(wildcards):
        this.begin()
        this.spec(rule, wildcards)
        outputs = [str(path).format(**wildcards) for path in getattr(rules, rule).output]
        this.force_if_stale(rule, wildcards, outputs)
        return []

    return or_stop(check)


def scaled(base, per_thousand_tracks=0):
    """A resource that grows with the collection, and doubles on each retry."""
    return lambda wildcards, attempt: round(
        (base + per_thousand_tracks * TRACKS / 1000) * 2 ** (attempt - 1)
    )


def by_input(base, per_megabyte):
    """The same, for a resource that grows with the job's input files."""
    return lambda wildcards, input, attempt: round(
        (base + per_megabyte * input.size_mb) * 2 ** (attempt - 1)
    )


def by_audio(base, per_megabyte):
    """The same, by the size of a batch's audio."""
    return lambda w, attempt: round(
        (base + per_megabyte * plan.audio_megabytes(w.features, w.batch)) * 2 ** (attempt - 1)
    )


def by_untagged_audio(base, per_megabyte):
    return lambda w, attempt: round(
        (base + per_megabyte * this.untagged.batches[w.batch][1]) * 2 ** (attempt - 1)
    )


def by_batch(base, per_track):
    """The same, by the number of a batch's tracks."""
    return lambda wildcards, attempt: round(
        (base + per_track * len(plan.batched.tracks(wildcards.batch))) * 2 ** (attempt - 1)
    )


def batches(features):
    return plan.batches(features, host.uses_cluster(workflow))


def weights_for(parts):
    return [WEIGHTS] if any(getattr(part, "needs_weights", False) for part in parts) else []


def features_file(part):
    return at(f"features/{plan.features_name(part)}.parquet")


def features_of(system):
    names = [plan.features_name(part) for part in system.features]
    return {
        "features": [features_file(part) for part in system.features],
        "passed": [at(f"work/screen/{name}.passed") for name in names],
    }


def dataset_of(wildcards):
    return DATASETS[int(wildcards.fold) // plan.folds_per_repeat]


def graph_of(wildcards):
    system = plan.embeddings[wildcards.embedding]
    path = at(f"work/graphs/{plan.graph_name(system)}/fold{wildcards.fold}.npz")
    return [path] if system.uses_graph else []


def embedding_jobs(name, fold):
    return this.embedding_jobs.of(name, int(fold), host.uses_cluster(workflow))


def embeddings_of(name, fold):
    return [at(f"work/embeddings/{job}.npz") for job in embedding_jobs(name, fold)]


def scores_of(systems, folds):
    return [at(f"scores/{name}/fold{fold}.parquet") for name in systems for fold in folds]


def benchmarks(wildcards):
    jobs = [f"extract/{name}/{batch}" for name in plan.feature_tables for batch in batches(name)]
    for name, system in plan.systems.items():
        graphs = [f"graph/{plan.graph_name(system)}"] if system.uses_graph else []
        for fold in plan.folds:
            jobs += [f"{folder}/fold{fold}" for folder in (*graphs, f"annotate/{name}")]
            jobs += [f"embed/{job}" for job in embedding_jobs(name, fold)]
    return [at(f"benchmarks/{job}.tsv") for job in dict.fromkeys(jobs)]


def unless_stored(wildcards):
    folder.check_drawings(this.folder, force=folder.FORCE in os.environ)
    this.hold_folder()
    stored = this.folder / "metrics"
    return [] if all((stored / Path(path).name).exists() for path in METRICS) else METRICS


def announce(has_verdict):
    """For pipeline/display.py, which says at the end where to look."""
    if display.VARIABLE in os.environ and host.will_run_jobs(workflow):
        facts = {"results_folder": this.folder, "has_verdict": has_verdict}
        logger.info(f"Results folder: {this.folder}", extra=facts)


def announce_verdict(wildcards):
    announce(has_verdict=True)
    return []


def reported(path, category):
    """Marked for `snakemake --report`, with the caption of its name."""
    name = Path(path).stem
    caption = "sweep" if Path(path).parent.name == "sweeps" or name == "lambda_sweep" else name
    return report(
        path, caption=f"../report/{caption}.rst", category=category, labels={"name": name}
    )


onstart:
    host.lift_job_rate_limit(workflow)
    announce(has_verdict=False)
    if host.uses_cluster(workflow):  # A copy of the generic profile may count on it.
        Path("logs").mkdir(exist_ok=True)


onerror:
    if (message := folder.job_errors(this.folder)) and display.VARIABLE not in os.environ:
        print(f"\nError: {message}\n", file=sys.stderr)
