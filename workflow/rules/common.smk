# Checks before any work, and what the rules share.
import shlex

import smlentf
from smlentf.core.errors import SmlentfError, describe
from smlentf.pipeline import folder, handover, host
from smlentf.pipeline.fingerprint import templates_digest
from smlentf.pipeline.plan import Plan, spec
from smlentf.systems.configure import resolve


def stop(error):
    print(f"Error: {describe(error)}", file=sys.stderr)
    sys.exit(1)


def settings_in_force():
    """Under `smlentf run`, and where a cluster job reads this file again, they are resolved."""
    if (resolved := handover.published()) is None:
        return resolve(config)
    if config and host.is_main_process(workflow):  # From a profile. The command's own win.
        return resolve({**config, **resolved.pick(*resolved.given, "results")})
    return resolved


try:
    plan = Plan(settings_in_force())
    settings = plan.settings
    if host.is_main_process(workflow):
        for note in plan.review():
            print(f"Warning: {note}", file=sys.stderr)
        folder_lock = folder.lock(settings.results_folder)
        folder.remove_cut_files(settings)
        handover.publish(settings)
except (SmlentfError, OSError) as error:
    stop(error)


envvars:
    handover.VARIABLE,


ENVIRONMENT = str(BASE / "envs/smlentf.yaml")
TRACKS = len(plan.collection.tracks)
DRAWN = [
    *multiext("figure1", ".pdf", ".png", ".csv"),
    *multiext("rare_tags", ".pdf", ".png", ".csv"),
    *multiext("table1", ".csv", ".md", ".tex"),
    *multiext("table2", ".csv", ".md", ".tex"),
]
METRICS = multiext("metrics/", "folds.parquet", "tags.parquet", "reliability.parquet", "about.json")
DEMO = ["demo/tracks.csv"] if plan.is_demo else []

# `job SPEC MODULE --log FILE ...` runs smlentf/pipeline/jobs/MODULE.py. One thread a job keeps the
# numbers the same on any number of cores.
entry = [
    "python" if host.uses_conda(workflow) else sys.executable,
    "-P",
    str(Path(smlentf.__file__).parent / "pipeline/jobs/__main__.py"),
]
command = shlex.join(entry).replace("{", "{{").replace("}", "}}")
shell.executable("bash")
shell.prefix(
    "set -euo pipefail; export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1; "
    'job() {{ printf %s "$1" | ENTRY "${{@:2}}"; }}; '.replace("ENTRY", command)
)


wildcard_constraints:
    fold=r"\d+",
    k=r"\d+",
    batch=r"\d+-[0-9a-f]+",
    features="[^/]+",
    system="[^/]+",
    embedding="[^/]+",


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


def by_batch(base, per_track):
    """The same, by the number of a batch's tracks."""
    return lambda wildcards, attempt: round(
        (base + per_track * len(plan.batch(wildcards.batch))) * 2 ** (attempt - 1)
    )


def shards(wildcards):
    batches = plan.batches(wildcards.features, host.uses_cluster(workflow))
    return [f"work/shards/{wildcards.features}/{batch}.npz" for batch in batches]


def features_of(system):
    return {
        "features": [f"features/{part.name}.parquet" for part in system.features],
        "passed": [f"work/screen/{part.name}.passed" for part in system.features],
    }


def embeddings_of(name, fold):
    embedding = plan.systems[name].embedding_name
    return [f"work/embeddings/{embedding}/fold{fold}-k{k}.npz" for k in plan.dimensions(name)]


def model_system():
    try:
        return plan.model_system()
    except SmlentfError as error:
        stop(error)


def unless_stored(wildcards):
    return [] if all(Path(path).exists() for path in METRICS) else METRICS


onstart:
    host.lift_job_rate_limit(workflow)
    if host.rules_to_run(workflow) - {"figures"}:
        try:
            folder.begin(settings)
        except (SmlentfError, OSError) as error:
            stop(error)


onsuccess:
    print(f"The results are in {settings.results_folder}", file=sys.stderr)


onerror:
    if message := folder.job_errors(Path()):
        print(f"\nError: {message}\n", file=sys.stderr)
