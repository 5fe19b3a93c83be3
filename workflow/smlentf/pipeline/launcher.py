"""smlentf run: hand over to Snakemake, on the workflow inside the package."""

import os
import re
import shutil
import sys
from itertools import pairwise, takewhile
from pathlib import Path

from platformdirs import user_cache_path

from smlentf.core.errors import SmlentfError
from smlentf.core.parallel import all_cores
from smlentf.datasets.prepare import download_if_needed
from smlentf.io.cache import cache_folder, is_writable
from smlentf.pipeline import folder, handover
from smlentf.pipeline.handover import Handover
from smlentf.pipeline.plan import Plan
from smlentf.systems.configure import ROOT, SNAKEFILE, parse_pairs, read_file, resolve

# Snakemake's options that run no job, and those that ask for its own log.
_LOOKS_ONLY = re.compile(
    r"-[pqrFf]*n[pqrFf]*|--(dry.*|lint|list.*|.*dag|.*graph|(detailed-)?summary|report)"
)
_TARGETS = ("all", "figures", "report", "model", "tags")
_OWN_LOG = ("--logger", "--verbose", "--printshellcmds", "-p", "--quiet", "-q")


def _take(arguments: list[str], *flags: str) -> tuple[list[str], list[str]]:
    """The values of an option of Snakemake's, and the arguments without it.

    A value is a KEY=VALUE pair or a file's name; anything else after it is a target.
    """
    values, rest, taking = [], [], False
    for argument in arguments:
        is_value = not argument.startswith("-") and ("=" in argument or "." in argument)
        if taking and is_value:
            values.append(argument)
        elif not (taking := argument in flags):
            rest.append(argument)
    return values, rest


def _is_source(argument: str) -> bool:
    """Rather than a target or an option of Snakemake's."""
    path = Path(argument)
    is_result = any(folder.is_result("/".join(path.parts[at:])) for at in range(len(path.parts)))
    return argument not in _TARGETS and not is_result and os.path.lexists(argument)


def _profile(name: str) -> str:
    """The user's own folder, or else one that ships with the package, such as `slurm`."""
    places = Path(name).absolute(), ROOT / "profiles" / Path(name).name
    return next((str(place) for place in places if place.exists()), name)


def _inside(results: Path, argument: str) -> str:
    """Snakemake runs in the results folder, so a target's real path is made relative to that."""
    path = Path(argument).resolve()
    is_target = "/" in argument and not argument.startswith("-") and "=" not in argument
    if is_target and results.resolve() in path.parents:
        return str(path.relative_to(results.resolve()))
    return argument


def _with_report_named(extra: list[str]) -> list[str]:
    """Snakemake's own report would take the name of ours."""
    named = []
    for argument, following in pairwise([*extra, "-"]):
        named.append(argument)
        if argument == "--report" and not following.endswith((".html", ".zip")):
            named.append(folder.SNAKEMAKE_REPORT)
        elif argument == "--report" and following == "report.html":
            raise SmlentfError("--report report.html would replace smlentf's; give another name.")
    return named


def _command(results: Path, cores: int | None, extra: list[str]) -> list[str]:
    extra = [
        _profile(value) if flag == "--profile" else _inside(results, value)
        for flag, value in pairwise(["", *extra])
    ]
    extra = _with_report_named(extra)
    # This machine's cores must not cap a cluster's jobs.
    elsewhere = any(argument.startswith(("--profile", "--executor")) for argument in extra)
    limit = [] if elsewhere and not cores else ["--cores", str(cores or all_cores())]
    snakemake = [sys.executable, "-P", "-m", "snakemake", "--snakefile", SNAKEFILE]
    return [*snakemake, *limit, *extra, "--rerun-incomplete", "--nolock"]


def run(
    tracks: str,
    out: Path | None,
    cores: int | None,
    pairs: list[str],
    configfile: Path | None,
    force: bool,
    verbose: bool,
    extra: list[str],
) -> None:
    """`extra` goes to Snakemake, but for the settings in it."""
    more_files, extra = _take(extra, "--configfile", "--configfiles")
    more_pairs, extra = _take(extra, "--config", "-C")
    files = [str(configfile), *more_files] if configfile else more_files
    given = {name: value for file in files for name, value in read_file(file).items()}
    given |= parse_pairs([*pairs, *more_pairs])
    more = list(takewhile(_is_source, extra))
    extra = extra[len(more) :]
    if (
        "tags" in extra
        and given.get("model")
        and not more
        and given.get("untagged", tracks) == tracks
    ):
        given["untagged"] = tracks  # There is nothing to learn, so it need have no tags.
    else:
        given["collection"] = [tracks, *more]
    settings = resolve({**given, "results": out} if out else given)
    if "figures" not in extra:
        folder.check(settings, files, force)
    download_if_needed(settings)
    Plan(settings)  # A bad table is reported before any folder is made.
    results, looks_only = settings.results_folder, any(map(_LOOKS_ONLY.fullmatch, extra))
    command = _command(results, cores, extra)
    if not (verbose or looks_only or any(argument in _OWN_LOG for argument in extra)):
        command += ["--logger", "smlentf"]
    if looks_only and not results.exists():
        results = cache_folder("no-results")
    results.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(results).free < 2**20:  # Snakemake would end in a traceback.
        raise SmlentfError(f"{results}: the disk is full; free some space and run again.")
    handover.publish(Handover(settings, prefix=""))
    if force:
        os.environ[folder.FORCE] = "1"
    if not is_writable(user_cache_path("snakemake")):  # Snakemake has no other place for it.
        os.environ["XDG_CACHE_HOME"] = str(cache_folder("xdg"))
    os.chdir(results)  # Snakemake leaves logs where it starts.
    sys.stderr.flush()
    # Becoming Snakemake leaves no parent to be killed apart from it.
    os.execv(sys.executable, command)
