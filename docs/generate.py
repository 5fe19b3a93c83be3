"""Write the pages that list the commands, the settings and the Python names, from the code."""

import inspect
import re
from pathlib import Path
from typing import Any

import typer

import smlentf
from smlentf.cli.app import app
from smlentf.cli.options import Field, Format, example_lines

DOCS = Path(__file__).parent
NOTICE = "<!-- `make docs` writes this page from the code. -->"
MODEL_MEMBERS = "tag", "timeline", "save", "vocabulary", "quality"


def _table(headings: list[str], rows: list[list[str]]) -> str:
    lines = [headings, [":--"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _as_markdown(text: str) -> str:
    """Escape what Markdown would take for emphasis or for a tag, outside code."""
    parts = text.split("`")
    parts[::2] = (re.sub(r"[*\[]", r"\\\g<0>", each).replace("<", "&lt;") for each in parts[::2])
    return "`".join(parts)


def _usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return f"`{parameter.metavar}`"
    words = Format if parameter.name == "output" else Field
    choices = "" if parameter.is_flag else parameter.metavar or "|".join(words)
    forms = (f"{parameter.opts[0]} {each}".strip() for each in choices.split("|"))
    return " or ".join(f"`{form}`" for form in forms)


def commands() -> str:
    """Return the page of commands, which says what their --help says."""
    blocks = ["# Commands", NOTICE, "`smlentf COMMAND --help` prints the same text."]
    group: Any = typer.main.get_command(app)
    for name, command in group.commands.items():
        examples = "\n".join(example_lines(name))
        rows = [[_usage(each), _as_markdown(each.help)] for each in command.params]
        blocks += [f"## {name}", command.help, f"```sh\n{examples}\n```"]
        blocks.append(_table(["Argument", "Meaning"], rows))
    return "\n\n".join(blocks) + "\n"


def settings() -> str:
    """Return the page of settings, in the order and the sections of config.yaml."""
    blocks = [
        "# Settings",
        NOTICE,
        "[Configuration](configuration.md) says how to change a setting. A default that is marked "
        '"paper" is one that the paper states. One that is marked "ours" is our choice, where the '
        "paper is silent or we depart from it. [The method](method.md) explains the symbols, such "
        "as M and P.",
    ]
    text = (DOCS.parent / "config.yaml").read_text("utf-8")
    _, *sections = re.split(r"^# ---- (.*?)(?: \(.*\))? ----$", text, flags=re.MULTILINE)
    for title, section in zip(sections[::2], sections[1::2]):
        found = re.findall(r"^((?:# .*\n)+)(\w+): (.*)$", section, re.MULTILINE)
        rows = []
        for comment, name, default in found:
            words = " ".join(line.removeprefix("# ") for line in comment.splitlines())
            origin, meaning = re.findall(r"^(?:\[(\w+)\] )?(.*)", words)[0]
            marked = f"`{default}`" + f" ({origin})" * bool(origin)
            rows.append([f"`{name}`", marked, _as_markdown(meaning)])
        blocks += [f"## {title}", _table(["Setting", "Default", "Meaning"], rows)]
    return "\n\n".join(blocks) + "\n"


def _entry(heading: str, name: str, item: Any) -> list[str]:
    blocks = [f"{heading} `{name}`"]
    is_made_by_users = hasattr(item, "_fields") or hasattr(item, "get_params")
    if inspect.isfunction(item) or is_made_by_users:
        parameters = inspect.signature(item).parameters.values()
        bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
        blocks.append(f"```python\n{name}{inspect.Signature(bare)}\n```")
    return [*blocks, inspect.cleandoc(item.__doc__)]


def api() -> str:
    """Return the page of public names, from their signatures and docstrings."""
    blocks = [
        "# Python reference",
        NOTICE,
        "Import these names from `smlentf` itself. [Python](python.md) introduces them.",
    ]
    for name in sorted(smlentf.__all__, key=str.casefold):
        item = getattr(smlentf, name)
        if name == "SNAKEFILE":
            blocks += ["## `SNAKEFILE`", "This is the path of the workflow, for use as a module."]
        elif item.__name__ != name:
            blocks += [f"## `{name}`", f"This is another name for `{item.__name__}`."]
        else:
            blocks += _entry("##", name, item)
        for member in MODEL_MEMBERS if item is smlentf.Model else ():
            blocks += _entry("###", f"Model.{member}", getattr(item, member))
    return "\n\n".join(blocks) + "\n"


PAGES = {"commands.md": commands, "settings.md": settings, "api.md": api}

if __name__ == "__main__":
    for page, make in PAGES.items():
        (DOCS / page).write_text(make(), "utf-8")
