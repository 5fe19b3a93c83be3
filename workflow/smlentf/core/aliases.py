"""The setting `tag_aliases`."""

from collections.abc import Mapping

from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key, tidy


class Aliases:
    """Names match in any letter case. One alias may lead to another."""

    def __init__(self, setting: Mapping[str, str]) -> None:
        steps = {name_key(old): tidy(new) for old, new in setting.items()}
        self._new: dict[str, str] = {}
        for old, new in steps.items():
            passed = {old}
            while name_key(steps.get(name_key(new), new)) != name_key(new):
                if name_key(new) in passed:
                    raise SmlentfError(
                        f"Bad setting tag_aliases: {old!r} leads round in a circle; remove a step."
                    )
                passed.add(name_key(new))
                new = steps[name_key(new)]
            self._new[old] = steps.get(name_key(new), new)

    def name(self, tag: str) -> str:
        """Empty for a tag that is dropped."""
        return self._new.get(name_key(tag), tag) if self._new else tag

    def weights(self, weights: dict[str, float]) -> dict[str, float]:
        """Merged tags keep their greatest weight."""
        if not self._new:
            return weights
        rising = sorted(weights.items(), key=lambda item: item[1])
        return {new: weight for tag, weight in rising if (new := self.name(tag))}
