"""Which values of k share a job. A job's name, such as fold0-k10-k25, lists them."""

import re
from collections import defaultdict
from functools import cache

from smlentf.pipeline.plan import Plan

_FEW_TRACKS = 2000  # Up to here, starting a job is a large part of its time.
_MOST = 16  # Values in one job, whose files' names must stay short.


def dimensions_in(name: str) -> list[int]:
    return [int(k) for k in re.findall(r"-k(\d+)", name)]


class EmbeddingJobs:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._shared = cache(self._share_out)  # So that finished jobs do not change the plan.

    def _share_out(self, embedding: str, fold: int) -> list[list[int]]:
        """Earlier runs' jobs stay as they were, so that a new k costs only itself. The other
        values go together if the same systems need them."""
        plan, users = self._plan, defaultdict(list)
        for name, system in plan.systems.items():
            if system.embedding and plan.embedding_name(system) == embedding:
                for k in plan.dimensions(name):
                    users[k].append(name)
        folder = plan.settings.results_folder / "work/embeddings" / embedding
        earlier = sorted(dimensions_in(path.name) for path in folder.glob(f"fold{fold}-k*.npz"))
        jobs, new = [], defaultdict(list)
        for ks in sorted(earlier, key=len, reverse=True):
            if ks and users.keys() >= set(ks):
                jobs.append(ks)
                for k in ks:
                    users.pop(k, None)
        for k in sorted(users):
            new[tuple(users[k])].append(k)
        for ks in new.values():
            jobs += [ks[at : at + _MOST] for at in range(0, len(ks), _MOST)]
        return sorted(jobs)

    def of(self, system: str, fold: int, on_cluster: bool) -> list[str]:
        """Those that a system needs, as EMBEDDING/JOB."""
        plan, needed = self._plan, self._plan.dimensions(system)
        if not needed:
            return []
        embedding, jobs = plan.embedding_name(plan.systems[system]), [[k] for k in needed]
        if not on_cluster and len(plan.collection.tracks) <= _FEW_TRACKS:
            jobs = [ks for ks in self._shared(embedding, fold) if set(ks) & set(needed)]
        return [f"{embedding}/fold{fold}{''.join(f'-k{k}' for k in ks)}" for ks in jobs]
