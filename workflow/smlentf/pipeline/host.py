"""All that the workflow asks of Snakemake beyond its documented language.

tests/test_host.py fails when a release of Snakemake changes any of it.
"""

import sys
from collections.abc import Iterable
from itertools import pairwise
from typing import Any


def possible_targets() -> list[str]:
    """Snakemake tells its targets only after the Snakefile, whose paths must match them."""
    return [word for before, word in pairwise(sys.argv) if before != "--report"]


def is_main_process(workflow: Any) -> bool:
    """False where a cluster job reads the Snakefile again."""
    return bool(workflow.is_main_process)


def is_module(workflow: Any) -> bool:
    """Whether another Snakefile is reading ours with `module`."""
    return not workflow.modifier.is_main_snakefile()


def module_prefix(workflow: Any) -> str:
    """What the `prefix` of a module puts before each relative path."""
    return str(workflow.modifier.path_modifier.replace_prefix("x")).removesuffix("x")


def will_run_jobs(workflow: Any) -> bool:
    """False for a dry run, a report or a listing. Known only once the Snakefile has been read."""
    return (
        is_main_process(workflow) and workflow.executor_plugin is not None and not workflow.dryrun
    )


def reruns_on_changes(workflow: Any) -> bool:
    """False with `--rerun-triggers mtime`."""
    return any(trigger.name == "PARAMS" for trigger in workflow.rerun_triggers)


def force(workflow: Any, outputs: Iterable[str]) -> None:
    """As `--forcerun` does. For an input function, which is called before that is looked at."""
    workflow.dag.forcefiles.update(outputs)


def uses_conda(workflow: Any) -> bool:
    return any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)


def uses_cluster(workflow: Any) -> bool:
    """Known only once the Snakefile has been read, as in an input function."""
    return bool(workflow.remote_exec or workflow.non_local_exec)


def lift_job_rate_limit(workflow: Any) -> None:
    """No option turns the limit off, and it is only of use to a cluster's scheduler.

    With it, Snakemake starts one more endless timer for each job that ends. On a long run these
    take a fifth of a core.
    """
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
