# Checks before any work, and what the rules share.
import json
import shlex

from snakemake.settings.types import DeploymentMethod

import smlentf
from smlentf import folder
from smlentf.errors import SmlentfError, describe
from smlentf.files import stamp
from smlentf.fingerprint import templates_digest
from smlentf.plan import Plan, spec
from smlentf.settings import resolve
from smlentf.systems import graph_settings


def stop(error):
    print(f"Error: {describe(error)}", file=sys.stderr)
    sys.exit(1)


try:
    inherited = config.get("inherited", "x")[1:]
    plan = Plan(resolve(json.loads(bytes.fromhex(inherited)) if inherited else config))
    settings = plan.settings
    # Cluster jobs read this file again. They get the settings in hexadecimal, since on the way
    # there a shell would expand any dollar sign in a path.
    workflow.config_settings.config_args = [f"inherited=x{json.dumps(settings).encode().hex()}"]
    if workflow.is_main_process:
        for note in plan.review():
            print(f"Warning: {note}", file=sys.stderr)
        folder_lock = folder.lock(Path(settings["results"]))
        folder.remove_cut_files(settings)
except (SmlentfError, OSError) as error:
    stop(error)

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

# `job SPEC MODULE --log FILE ...` runs smlentf/jobs/MODULE.py. One thread a job keeps the numbers
# the same on any number of cores.
in_conda = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
entry = [
    "python" if in_conda else sys.executable,
    "-P",
    str(Path(smlentf.__file__).parent / "jobs/__main__.py"),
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
    features="[a-z]+",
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
    return lambda wildcards, attempt: round(
        (base + per_megabyte * plan.megabytes(plan.batch(wildcards.batch))) * 2 ** (attempt - 1)
    )


def shards(wildcards):
    batches = plan.batches(wildcards.features, workflow.non_local_exec or workflow.remote_exec)
    return [f"work/shards/{wildcards.features}/{batch}.npz" for batch in batches]


def features_of(system):
    name = system.features and system.features.name
    return {
        "features": [f"features/{name}.parquet"] if name else [],
        "passed": [f"work/screen/{name}.passed"] if name else [],
    }


def embeddings_of(name, fold):
    embedding = plan.systems[name].embedding
    return [f"work/embeddings/{embedding.name}/fold{fold}-k{k}.npz" for k in plan.dimensions(name)]


def model_system():
    try:
        return plan.model_system()
    except SmlentfError as error:
        stop(error)


def unless_stored(wildcards):
    return [] if all(Path(path).exists() for path in METRICS) else METRICS


onstart:
    if workflow.local_exec:
        # With its limit on the rate of jobs, Snakemake starts one more endless timer for each job
        # that ends, and on a long run these took a fifth of a core.
        workflow.scheduler.job_rate_limiter = None
    if any(job.name != "figures" for job in workflow.dag.needrun_jobs()):
        try:
            folder.begin(settings)
        except (SmlentfError, OSError) as error:
            stop(error)


onsuccess:
    print(f"The results are in {settings['results']}", file=sys.stderr)


onerror:
    if message := folder.job_errors(Path()):
        print(f"\nError: {message}\n", file=sys.stderr)
