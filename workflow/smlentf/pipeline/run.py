"""One run of the workflow, as the Snakefile sees it: its settings, paths and job commands."""

import json
import os
import re
import shlex
import sys
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from smlentf.core.errors import SmlentfError, did_you_mean
from smlentf.core.platforms import check_workflow_can_run
from smlentf.core.settings import Settings
from smlentf.pipeline import folder, handover, host
from smlentf.pipeline.embedding_jobs import EmbeddingJobs
from smlentf.pipeline.handover import Handover
from smlentf.pipeline.plan import Plan
from smlentf.pipeline.specs import Spec, Specs
from smlentf.pipeline.untagged import Untagged
from smlentf.systems.configure import Values, declared, resolve

_JOB = Path(__file__).with_name("jobs") / "__main__.py"
# Snakemake, or a scheduler's shell, reads a meaning into most other characters.
_PLAIN_PATH = re.compile(r"[\w./][\w ./+@-]*")
Wildcards = Mapping[str, str]


def warn(message: str) -> None:
    print(f"Warning: {message}", file=sys.stderr)


def _prefix(settings: Settings, written: object) -> str | None:
    """The results folder as the user would name it in a target, if that is plain enough."""
    path = str(settings.results_folder)
    if not Path(str(written)).is_absolute():
        path = os.path.relpath(path)
    if path == ".":
        return ""
    return f"{path}/" if _PLAIN_PATH.fullmatch(path) else None


def _prefix_for_targets(settings: Settings, written: object) -> str | None:
    """A target may be an output's path from here, from the root, or from the results folder."""
    targets, results = host.possible_targets(), settings.results_folder
    if any(map(folder.is_result, targets)):
        return None
    is_absolute = any(target.startswith(f"{results}/") for target in targets)
    return _prefix(settings, results if is_absolute else written)


def _as_main(workflow: Any, config: Values) -> Handover:
    given = handover.published()
    if given is None:
        settings = resolve(config)
        return Handover(settings, _prefix_for_targets(settings, config.get("results")))
    if config and host.is_main_process(workflow):  # From a profile. The command's own win.
        own = given.settings.pick(*given.settings.given, "results")
        return Handover(resolve({**config, **own}), given.prefix)
    return given


def _as_module(workflow: Any, config: Values) -> Handover:
    """The configuration may be the parent's too, so a key that is not ours is no error."""
    known = declared(config)
    for name in config.keys() - known.keys():
        if (advice := did_you_mean(str(name), known, 0.85)) and host.is_main_process(workflow):
            warn(f"smlentf has no setting {name!r}.{advice}")
    ours = {name: value for name, value in config.items() if name in known}
    settings = resolve(ours)
    prefix = _prefix(settings, ours.get("results"))
    if prefix is None:
        raise SmlentfError(
            f"{settings.results}: in a module, give `results` a name of letters, digits, - and _."
        )
    if not prefix.startswith(".."):  # Snakemake puts no prefix before such a path.
        settings = resolve({**ours, "results": Path(host.module_prefix(workflow), prefix)})
    return Handover(settings, prefix)


class Run:
    def __init__(self, workflow: Any, config: Values) -> None:
        check_workflow_can_run()
        self._workflow = workflow
        self.is_module = host.is_module(workflow)
        given = (_as_module if self.is_module else _as_main)(workflow, config)
        self.plan = Plan(given.settings)
        self.folder = given.settings.results_folder
        self.prefix, self.must_change_folder = given.prefix or "", given.prefix is None
        self.untagged = Untagged(given.settings, reads_source=host.is_main_process(workflow))
        self.embedding_jobs = EmbeddingJobs(self.plan)
        self._specs = Specs(self.plan, self.untagged)
        self._cached_spec = cache(self._new_spec)
        self._lock: ExitStack | None = None
        self._begun = False
        if host.is_main_process(workflow):
            for note in self.plan.review():
                warn(note)
            if not self.is_module:
                handover.publish(given)

    def hold_folder(self) -> None:
        if self._lock is None and host.will_run_jobs(self._workflow):
            self._lock = folder.lock(self.folder, warn)

    def begin(self) -> None:
        """For the first rule that is looked at, since a module has no `onstart`."""
        if not self._begun and host.will_run_jobs(self._workflow):
            self._begun = True
            folder.check(self.plan.settings, force=folder.FORCE in os.environ)
            self.hold_folder()
            folder.begin(self.plan.settings)

    def _new_spec(self, rule: str, **wildcards: str) -> Spec:
        try:
            spec: Spec = getattr(self._specs, rule)(**wildcards)
        except KeyError as name:
            raise SmlentfError(f"{name} is not part of this run; check the target.") from None
        if rule == "tagged" and host.is_main_process(self._workflow):
            self._prepare_tagging()
        return spec

    def _prepare_tagging(self) -> None:
        for note in self.untagged.notes:
            warn(note)
        if host.will_run_jobs(self._workflow):
            self.untagged.leave_lists()

    def spec(self, rule: str, wildcards: Wildcards) -> Spec:
        return self._cached_spec(rule, **dict(wildcards.items()))

    def _record(self, rule: str, wildcards: Wildcards) -> Path:
        values = [value for _, value in sorted(wildcards.items())]
        return self.folder / "work/digests" / rule / "-".join(["job", *values])

    def force_if_stale(self, rule: str, wildcards: Wildcards, outputs: Iterable[str]) -> None:
        """Have Snakemake run a job whose outputs are missing, or were made from something else.

        Its own record of that stays in the folder that it was started in. Ours goes wherever the
        results go.
        """
        outputs, made_from = list(outputs), ""
        if host.is_main_process(self._workflow) and host.reruns_on_changes(self._workflow):
            with suppress(OSError):
                made_from = self._record(rule, wildcards).read_text("ascii", "replace")
            whole = all(Path(output).exists() for output in outputs)
            if made_from != self.spec(rule, wildcards).digest or not whole:
                host.force(self._workflow, outputs)

    def command(self, rule: str, wildcards: Wildcards) -> str:
        """Runs a module of pipeline/jobs. The rule adds its log and its files."""
        spec = self.spec(rule, wildcards)
        order = {
            "arguments": msgspec.to_builtins(spec.arguments),
            "digest": spec.digest,
            "record": str(self._record(rule, wildcards)),
            # Without `onerror`, which a module has not, a job must print its own error.
            "errors": None if self.is_module else str(self.folder / "work/errors"),
        }
        python = "python" if host.uses_conda(self._workflow) else sys.executable
        job = shlex.join([python, "-P", str(_JOB), spec.module])
        return f"printf %s {shlex.quote(json.dumps(order))} | {job}"
