"""`snakemake --logger smlentf`: progress by stage. Snakemake finds a logger by this name."""

import logging

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    writes_to_file = False
    has_filter = False
    has_formatter = False
    needs_rulegraph = False

    def __post_init__(self) -> None:
        # Not at the top, since every run of Snakemake in this environment imports this module.
        from smlentf.pipeline.display import Display

        self._display = Display()

    @property
    def writes_to_stream(self) -> bool:
        """A dry run keeps Snakemake's own listing."""
        return not self.common_settings.dryrun

    def emit(self, record: logging.LogRecord) -> None:
        if self.writes_to_stream:
            self._display.show(record, self.format(record))

    def close(self) -> None:
        self._display.close()
        super().close()
