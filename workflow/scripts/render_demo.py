"""Write the synthetic demo's audio and table."""

from job import settings
from smlentf.library.collections.synthesis import write_demo

write_demo(settings.results_folder / "demo", settings.seed, settings.demo_tracks)
