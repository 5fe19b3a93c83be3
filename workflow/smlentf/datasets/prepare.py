"""Put a preset's files in place before a command reads them."""

import logging

import msgspec

from smlentf.core.settings import Settings
from smlentf.datasets import cal500
from smlentf.io.cache import cache_folder, is_sealed, seal
from smlentf.io.files import digest, file_digest

log = logging.getLogger(__name__)


def download_if_needed(settings: Settings) -> None:
    if settings.collection != "cal500" or settings.data_dir:
        return
    folder = cal500.download_folder(settings)
    if not all(is_sealed(folder / part) for part in cal500.ARCHIVES):
        from smlentf.datasets.download import fetch

        log.info("%s\nDownloading it into %s", cal500.LICENCE, folder)
        address = (settings.download_url or "").rstrip("/")
        for part, archive in cal500.ARCHIVES.items():
            fetch(f"{address}/{archive}", folder / part)


def prepared(settings: Settings) -> Settings:
    """For commands that run no workflow, which would render the demo in a rule."""
    download_if_needed(settings)
    if settings.collection != "demo":
        return settings
    from smlentf.datasets import demo, synthesis

    log.info("The demo is synthetic: its results say nothing about real music.")
    code = [file_digest(str(module.__file__)) for module in (demo, synthesis)]
    folder = cache_folder("demo", digest(settings.seed, settings.demo_tracks, code))
    if not is_sealed(folder):
        synthesis.write_demo(folder, settings.seed, settings.demo_tracks)
        seal(folder)
    return msgspec.structs.replace(settings, data_dir=str(folder))
