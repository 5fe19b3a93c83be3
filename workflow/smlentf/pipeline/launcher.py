"""smlentf run: hand over to Snakemake, on the workflow inside the package."""

import json
import os
import re
import shutil
import sys
from contextlib import suppress
from importlib.util import find_spec
from itertools import pairwise, takewhile
from pathlib import Path
from typing import NoReturn

from platformdirs import user_cache_path

from smlentf.core.cache import cache_folder, is_writable
from smlentf.core.errors import SmlentfError
from smlentf.core.files import digest, write_text
from smlentf.core.parallel import all_cores
from smlentf.core.settings import Settings
from smlentf.library.collections.download import download_if_needed
from smlentf.pipeline import display, folder
from smlentf.systems.configure import (
    ROOT,
    SNAKEFILE,
    Values,
    declared,
    edited,
    parse_pairs,
    read_file,
    resolve,
)

# Snakemake's options that run no job, and those that ask for its own log.
_LOOKS_ONLY = re.compile(
    r"-[pqrFf]*n[pqrFf]*|--(dry.*|lint|list.*|.*dag|.*graph|(detailed-)?summary|report)"
)
_TARGETS = ("all", "figures", "report", "model", "tags")
_EXECUTORS = {"slurm": "slurm", "generic": "cluster_generic"}  # By the name of our profile.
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


def _names_result(argument: str) -> bool:
    parts = Path(argument).parts
    return any(folder.is_result("/".join(parts[at:])) for at in range(len(parts)))


def _is_source(argument: str) -> bool:
    """Tell a source from a target or an option of Snakemake's."""
    return argument not in _TARGETS and not _names_result(argument) and os.path.lexists(argument)


def _profile(name: str) -> str:
    """The user's own folder, or else one that ships with the package, such as `slurm`."""
    ours = ROOT / "profiles" / Path(name).name
    found = next((place for place in (Path(name).absolute(), ours) if place.exists()), None)
    plugin = _EXECUTORS.get(ours.name) if found == ours else None
    if plugin and not find_spec(f"snakemake_executor_plugin_{plugin}"):
        raise SmlentfError(
            f"The profile {name} needs Snakemake's plug-in for clusters; install smlentf again as "
            "smlentf[cluster]."
        )
    return str(found or name)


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
    return ["--snakefile", SNAKEFILE, *limit, *extra, "--rerun-incomplete", "--nolock"]


def _config_yaml() -> Values:
    """Return what is chosen in this folder's config.yaml, unless that is another program's."""
    with suppress(OSError, SmlentfError):
        written = read_file("config.yaml")
        if written.keys() <= declared(written).keys():
            return edited(written)
    return {}


def _config_file(settings: Settings, force: bool) -> str:
    """Write the settings for Snakemake, since a cluster's shell would read --config again."""
    text = json.dumps(
        {"smlentf_run": settings.pick(*settings.given, "results"), "smlentf_force": force}
    )
    write_text(path := f".snakemake/smlentf/settings-{digest(text)}.json", text)
    return path


def _snakemake(arguments: list[str]) -> NoReturn:
    """Run Snakemake in this process, which leaves no parent to be killed apart from it."""
    from snakemake.cli import args_to_api, parse_args
    from snakemake.exceptions import print_exception

    try:
        parser, options = parse_args(arguments)
        if options.executor in (None, "local"):
            # Only a cluster needs this limit, and no option turns it off. With it, Snakemake
            # starts one more endless timer for each job that ends, which takes a sixth of a core.
            options.max_jobs_per_timespan = None
        sys.exit(0 if args_to_api(options, parser) else 1)
    except Exception as error:
        print_exception(error)
        sys.exit(1)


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
    if any(argument.partition("=")[0] in ("--directory", "-d") for argument in extra):
        raise SmlentfError("--directory is for `snakemake` itself; use --out or --configfile.")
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
    settings = resolve({**given, "results": out} if out else given, _config_yaml())
    folder.check(settings, files, force)
    download_if_needed(settings)
    if not settings.results_folder.exists():  # A bad table is reported before any folder is made.
        from smlentf.pipeline.plan import Plan

        Plan(settings).review()
    results, looks_only = settings.results_folder, any(map(_LOOKS_ONLY.fullmatch, extra))
    command = _command(results, cores, extra)
    if not (verbose or looks_only or any(argument in _OWN_LOG for argument in extra)):
        command += ["--logger", "smlentf"]
    if "all" in extra or not any(word in _TARGETS or _names_result(word) for word in extra):
        os.environ[display.WANTS_VERDICT] = "1"
    folder.clear_damage(settings)
    folder.enter(settings)  # Snakemake leaves its log where it starts.
    if shutil.disk_usage(results).free < 2**20:  # Snakemake would end in a traceback.
        raise SmlentfError(f"{results}: the disk is full; free some space and run again.")
    command += ["--configfile", _config_file(settings, force)]
    if not is_writable(user_cache_path("snakemake")):  # Snakemake has no other place for it.
        os.environ["XDG_CACHE_HOME"] = str(cache_folder("xdg"))
    _snakemake(command)
