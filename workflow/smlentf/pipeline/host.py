"""All that the workflow asks of Snakemake beyond its documented language.

tests/test_host.py fails when a release of Snakemake changes any of it.
"""

from typing import Any


def is_main_process(workflow: Any) -> bool:
    """False where a cluster job reads the Snakefile again."""
    return bool(workflow.is_main_process)


def uses_conda(workflow: Any) -> bool:
    return any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)


def uses_cluster(workflow: Any) -> bool:
    """Known only once the Snakefile has been read, as in an input function."""
    return bool(workflow.remote_exec or workflow.non_local_exec)


def rules_to_run(workflow: Any) -> set[str]:
    return {job.name for job in workflow.dag.needrun_jobs()}


def lift_job_rate_limit(workflow: Any) -> None:
    """No option turns the limit off, and it is only of use to a cluster's scheduler.

    With it, Snakemake starts one more endless timer for each job that ends. On a long run these
    take a fifth of a core.
    """
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
