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
from smlentf.pipeline.folder import job_errors

VARIABLE = "SMLENTF_PROGRESS"
"""Set while this display has the terminal, so that jobs keep their own progress to their logs."""

_STAGES = {
    "render_demo": "Synthetic audio",
    "weights": "Pretrained networks",
    **dict.fromkeys(("extract", "gather", "screen"), "Features"),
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
_SECONDS_BETWEEN_LINES = 60  # In a file or a pipe.


class Display:
    def __init__(self) -> None:
        os.environ[VARIABLE] = "1"
        self._on_terminal = sys.stderr.isatty()
        self._start = self._last_line = time.monotonic()
        self._is_running = False
        self._planned: Counter[str] = Counter()
        self._done: Counter[str] = Counter()
        self._rules: dict[int, str] = {}
        self._failed: dict[int, str] = {}  # A job, and its log. A retry may take it out again.
        self._errors: list[str] = []
        self._folder: Path | None = None
        self._has_verdict = False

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
        elif "results_folder" in fields:
            self._folder = fields["results_folder"]
            self._has_verdict |= fields["has_verdict"]
        elif event == "run_info":
            jobs = {rule: fields["stats"].get(rule, 0) for rule in _STAGES}
            self._planned = Counter(_STAGES[rule] for rule in Counter(jobs).elements())
        elif event == "job_info":
            self._rules[fields["jobid"]] = fields["rule_name"]
            self._show_status()
        elif event == "job_finished":
            self._finish(fields["job_id"])
        elif event == "job_error":
            self._failed[fields["jobid"]] = "".join(map(str, fields["log"][:1]))
        elif text.startswith("Assuming unrestricted"):  # Snakemake says this of every local run.
            pass
        elif not self._is_running or record.levelno == logging.WARNING:
            self._print(text)
        elif text.startswith("Nothing to be done"):
            self._print("Nothing to be done: every result is up to date.")
        elif record.levelno > logging.WARNING:
            self._errors.append(text)

    def _failure(self) -> str:
        if self._folder and (message := job_errors(self._folder)):
            return f"Error: {message}"
        log = Path(next(iter(self._failed.values()))).absolute()
        return (
            f"Error: {len(self._failed)} job(s) were stopped or failed; see {log}, "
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
        if self._failed:
            self._print(self._failure())
        elif self._errors:
            self._print("\n".join(self._errors))
        elif self._done != self._planned:
            self._print("Stopped. Run the same command again to go on from here.")
        elif self._folder:
            self._print(self._findings(self._folder))
