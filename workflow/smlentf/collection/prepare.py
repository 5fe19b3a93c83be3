"""Put a preset's files in place before a command reads them."""

import logging
from typing import Any

from smlentf.collection import cal500
from smlentf.files import cache_folder, digest, file_digest, is_sealed, seal

log = logging.getLogger(__name__)


def download_if_needed(settings: dict[str, Any]) -> None:
    if settings["collection"] != "cal500" or settings["data_dir"]:
        return
    folder = cal500.download_folder(settings)
    if not all(is_sealed(folder / part) for part in cal500.ARCHIVES):
        from smlentf.collection.download import fetch

        log.info("%s\nDownloading it into %s", cal500.LICENCE, folder)
        for part, archive in cal500.ARCHIVES.items():
            fetch(f"{settings['download_url'].rstrip('/')}/{archive}", folder / part)


def prepared(settings: dict[str, Any]) -> dict[str, Any]:
    """For commands that run no workflow, which would render the demo in a rule."""
    download_if_needed(settings)
    if settings["collection"] != "demo":
        return settings
    from smlentf.collection import demo, synthesis

    log.info("The demo is synthetic: its results say nothing about real music.")
    code = [file_digest(str(module.__file__)) for module in (demo, synthesis)]
    folder = cache_folder("demo", digest(settings["seed"], settings["demo_tracks"], code))
    if not is_sealed(folder):
        synthesis.write_demo(folder, settings["seed"], settings["demo_tracks"])
        seal(folder)
    return {**settings, "data_dir": str(folder)}
