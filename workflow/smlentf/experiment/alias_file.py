"""Write proposed aliases as a settings file that the user can edit."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import yaml

from smlentf.core.settings import TAG_SETTINGS, Settings
from smlentf.experiment.synonyms import Synonyms
from smlentf.io.files import write_text

_HEAD = "# Aliases that `smlentf check` proposes. Remove or change any line that you disagree with."


def _entry(old: str, new: str) -> str:
    plain = yaml.safe_dump({old: new or None}, allow_unicode=True, width=10_000).rstrip("\n")
    return f"  {plain}" if "\n" not in plain else f"  {json.dumps(old)}: {json.dumps(new)}"


def alias_lines(groups: Sequence[Synonyms], given: Mapping[str, str]) -> Iterator[str]:
    """Yield the setting `tag_aliases`, with the aliases in force and then each group's."""
    yield "tag_aliases:"
    yield from (_entry(old, new) for old, new in given.items())
    for (best, *others), reasons in groups:
        yield f"  # By {', '.join(reasons)}:"
        yield from (_entry(tag, best) for tag in others)


def write_aliases(path: Path, groups: Sequence[Synonyms], settings: Settings) -> None:
    """Write the aliases, after any other settings that decided which tags were found."""
    names = {*TAG_SETTINGS, "min_tag_tracks", "top_tags"}.intersection(settings.given)
    others = json.loads(json.dumps(settings.pick(*names - {"tag_aliases"})))
    body = yaml.safe_dump(others, allow_unicode=True) if others else ""
    body += "".join(f"{line}\n" for line in alias_lines(groups, settings.tag_aliases))
    write_text(path, f"{_HEAD}\n{body}")
