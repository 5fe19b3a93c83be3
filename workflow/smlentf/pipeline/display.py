"""What `smlentf run` shows in place of Snakemake's log: stages, errors and the verdict."""

import logging
import os
import shutil
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from smlentf.core.errors import printable

VARIABLE = "SMLENTF_PROGRESS"
"""Set while this display has the terminal, so that jobs keep their own progress to their logs."""
WANTS_VERDICT = "SMLENTF_VERDICT"
"""Set if the target is `all`, which Snakemake does not say when there is nothing to do."""

_STAGES = {
    "render_demo": "Synthetic audio",
    "weights": "Pretrained networks",
    **dict.fromkeys(("extract", "look_up", "gather", "screen"), "Features"),
    **dict.fromkeys(("dataset", "repeat", "folds"), "Folds"),
    "import_scores": "Outside predictions",
    "graph": "Label graphs",
    "embed": "Embeddings",
    "annotate": "Annotation",
    **dict.fromkeys(("evaluate", "costs"), "Metrics"),
    **dict.fromkeys(("draw", "figures", "report"), "Figures and report"),
    "model": "Model",
    **dict.fromkeys(("tag", "tagged"), "Tagging"),
}
_SAID_OF_EVERY_RUN = ("Assuming unrestricted", "Config file ", "Using workflow specific")
_STOPPED = "Stopped. Run the same command again to go on from here."
_SECONDS_BETWEEN_LINES = 60  # In a file or a pipe.


class Display:
    def __init__(self) -> None:
        os.environ[VARIABLE] = "1"
        self._on_terminal = sys.stderr.isatty()
        self._start = self._last_line = time.monotonic()
        self._is_running = self._is_interrupted = False
        self._planned: Counter[str] = Counter()
        self._done: Counter[str] = Counter()
        self._rules: dict[int, str] = {}
        self._failed: dict[int, str] = {}  # A job, and its log. A retry may take it out again.
        self._errors: list[str] = []
        self._folder: Path | None = None
        self._has_verdict = WANTS_VERDICT in os.environ

    def _print(self, text: str, end: str = "\n") -> None:
        clear = "\r\x1b[K" if self._on_terminal else ""
        print(clear + text, end=end, file=sys.stderr, flush=True)
        self._last_line = time.monotonic()

    def _clock(self) -> str:
        minutes, seconds = divmod(round(time.monotonic() - self._start), 60)
        return f"[{minutes:2}:{seconds:02}]"

    def _show_status(self) -> None:
        begun = {_STAGES.get(rule) for rule in self._rules.values()}
        counts = [
            f"{stage} {self._done[stage]}/{jobs}"
            for stage, jobs in self._planned.items()
            if stage in begun and self._done[stage] < jobs
        ]
        status = f"{self._clock()} {', '.join(counts)}"
        if self._on_terminal:
            self._print(status[: shutil.get_terminal_size().columns - 1], end="")
        elif counts and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._print(status)

    def _finish(self, job: int) -> None:
        self._failed.pop(job, None)
        if stage := _STAGES.get(self._rules.get(job, "")):
            self._done[stage] += 1
            if (jobs := self._done[stage]) == self._planned[stage]:
                self._print(f"{self._clock()} {stage}: done, {jobs} job{'s' * (jobs > 1)}")
        self._show_status()

    def show(self, record: logging.LogRecord, text: str) -> None:
        """`text` is what Snakemake would have printed."""
        fields: dict[str, Any] = vars(record)
        event = str(fields.get("event"))
        if event == "workflow_started":
            self._is_running = True
        elif event == "run_info":
            self._folder = Path.cwd()
            self._has_verdict |= "all" in fields["stats"]
            jobs = {rule: fields["stats"].get(rule, 0) for rule in _STAGES}
            self._planned = Counter(_STAGES[rule] for rule in Counter(jobs).elements())
        elif event == "job_info":
            self._rules[fields["jobid"]] = fields["rule_name"]
            self._show_status()
        elif event == "job_finished":
            self._finish(fields["job_id"])
        elif event == "job_error":
            self._failed[fields["jobid"]] = "".join(map(str, fields["log"][:1]))
        elif text.startswith("Terminating processes on user request"):
            self._is_interrupted = True
        elif text.startswith(_SAID_OF_EVERY_RUN):
            pass
        elif not self._is_running or record.levelno == logging.WARNING:
            self._print(text)
        elif text.startswith("Nothing to be done"):
            self._folder = Path.cwd()
            self._print("Nothing to be done: every result is up to date.")
        elif "SystemExit: " in text:  # Snakemake wraps the short errors of an input function.
            self._errors.append(text.partition("SystemExit: ")[2].partition("\nWildcards:")[0])
        elif record.levelno > logging.WARNING:
            self._errors.append(text)

    def _failure(self) -> str:
        """Return what the failed jobs' logs end with. Many may share a cause, so a few do."""
        logs = [Path(self._folder or "", log) for log in self._failed.values()]
        texts = (log.read_text("utf-8") for log in logs if log.is_file())
        messages = dict.fromkeys(text.partition("\nError: ")[2].strip() for text in texts)
        if said := [message for message in messages if message][:5]:
            return "Error: " + "\n".join(said)
        return (
            f"Error: {len(self._failed)} job(s) were stopped or failed; see {logs[0]}, "
            "or run again with --verbose."
        )

    def _findings(self, folder: Path) -> str:
        if not self._has_verdict:
            return f"The results are in {folder}"
        lines = (folder / "verdict.txt").read_text("utf-8").splitlines()
        return "\n".join(["", *map(printable, lines), "", f"Open {folder / 'report.html'}"])

    def close(self) -> None:
        if not self._is_running:
            return
        self._is_running = False  # The logging module closes a handler once more at exit.
        if self._is_interrupted:
            self._print(_STOPPED)
        elif self._failed:
            self._print(self._failure())
        elif self._errors:
            self._print("\n".join(self._errors))
        elif self._done != self._planned:
            self._print(_STOPPED)
        elif self._folder:
            self._print(self._findings(self._folder))
