"""Apply the setting `tag_aliases`."""

from collections.abc import Iterable, Mapping

from smlentf.core.errors import SmlentfError
from smlentf.core.names import name_key, tidy
from smlentf.core.tracks import Label


class Aliases:
    """Renames tags, which match in any letter case. One alias may lead to another."""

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
        """Return a tag's new name, or nothing if it is dropped."""
        return self._new.get(name_key(tag), tag) if self._new else tag

    def labels(self, labels: Iterable[Label]) -> tuple[Label, ...]:
        """Return the labels under their new names, without those that are dropped."""
        if not self._new:
            return tuple(labels)
        return tuple(each._replace(tag=tag) for each in labels if (tag := self.name(each.tag)))
