"""smlentf run: hand over to Snakemake, on the workflow inside the package."""

import json
import os
import shutil
import sys
from itertools import pairwise, takewhile
from pathlib import Path

from platformdirs import user_cache_path

from smlentf import folder
from smlentf.collection.prepare import download_if_needed
from smlentf.errors import SmlentfError
from smlentf.files import cache_folder, is_writable
from smlentf.parallel import all_cores
from smlentf.plan import Plan
from smlentf.settings import ROOT, parse_pairs, read_file, resolve


def _take(arguments: list[str], *flags: str) -> list[str]:
    """Remove an option and its values: Snakemake would let a second --config replace ours."""
    values: list[str] = []
    while (
        at := next((at for at, argument in enumerate(arguments) if argument in flags), None)
    ) is not None:
        own = list(
            takewhile(
                lambda value: not value.startswith("-") and ("=" in value or "." in value),
                arguments[at + 1 :],
            )
        )
        values += own
        del arguments[at : at + 1 + len(own)]
    return values


def _profile(name: str) -> str:
    """The user's own folder, or else one that ships with the package, such as `slurm`."""
    places = Path(name).absolute(), ROOT / "profiles" / Path(name).name
    return next((str(place) for place in places if place.exists()), name)


def run(
    tracks: str,
    out: Path | None,
    cores: int | None,
    pairs: list[str],
    configfile: Path | None,
    force: bool,
    extra: list[str],
) -> None:
    extra = list(extra)
    given: dict[str, object] = {}
    files = [str(configfile)] if configfile else []
    files += _take(extra, "--configfile", "--configfiles")
    for file in files:
        given |= read_file(file)
    given |= (
        parse_pairs([*pairs, *_take(extra, "--config", "-C")])
        | {"collection": tracks}
        | ({"results": out} if out else {})
    )
    settings = resolve(given)
    if "figures" not in extra:
        folder.check(settings, files, force)
    download_if_needed(settings)
    Plan(settings)  # A bad table is reported before any folder is made.
    extra = [
        _profile(value) if flag == "--profile" else value for flag, value in pairwise(["", *extra])
    ]
    # As JSON, a value with a colon or a hash in it survives Snakemake's reading it as YAML.
    # The spaces keep it from stripping the quotes first.
    config = [
        f"{key}= {json.dumps(settings[key], ensure_ascii=False)} "
        for key in sorted({*given, "results", "data_dir"})
    ]
    # This machine's cores must not cap a cluster's jobs.
    elsewhere = any(argument.startswith(("--profile", "--executor")) for argument in extra)
    limit = [] if elsewhere and not cores else ["--cores", str(cores or all_cores())]
    command = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        "--snakefile",
        str(ROOT / "Snakefile"),
        *limit,
        *extra,
    ]
    Path(settings["results"]).mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(settings["results"]).free < 2**20:  # Snakemake would end in a traceback.
        raise SmlentfError(
            f"{settings['results']}: the disk is full; free some space and run again."
        )
    if force:
        os.environ["SMLENTF_FORCE"] = "1"
    if not is_writable(user_cache_path("snakemake")):  # Snakemake has no other place for it.
        os.environ["XDG_CACHE_HOME"] = str(cache_folder("xdg"))
    os.chdir(settings["results"])  # Snakemake leaves logs where it starts.
    sys.stderr.flush()
    # Becoming Snakemake leaves no parent to be killed apart from it.
    os.execv(sys.executable, [*command, "--rerun-incomplete", "--config", *config])
