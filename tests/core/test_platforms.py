"""What can be tried on Linux of the code for other systems. tests/platforms has the rest."""

import ctypes
import fcntl
import os
import shlex
import sys
from types import SimpleNamespace

import pytest
import typer

from running import command, smlentf
from smlentf.cli.app import app
from smlentf.cli.options import EXAMPLES
from smlentf.core import platforms
from smlentf.core.parallel import for_each
from smlentf.library.paths import path_id


@pytest.mark.parametrize(
    ("written", "key"),
    [
        (r"\\?\C:\Music\a.mp3", "C:/Music/a.mp3"),
        (r"\\?\UNC\nas\music\a.mp3", "//nas/music/a.mp3"),
        (r"\\nas\music\a.mp3", "//nas/music/a.mp3"),
        ("file://nas/music/a%20b.mp3", "//nas/music/a b.mp3"),
        ("file://///nas/music/a.mp3", "//nas/music/a.mp3"),
        ("file://localhost//nas/music/a.mp3", "//nas/music/a.mp3"),
    ],
)
def test_a_windows_path_has_one_key_in_any_form(written, key):
    assert path_id(written) == key


def test_workers_have_one_thread_and_their_parent_keeps_its_own_setting(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    names = ["OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"] * 4
    assert list(for_each(os.getenv, names, 2, "Asking")) == ["1"] * 8
    assert list(map(os.getenv, names[:2])) == ["7", None]


def test_a_mac_is_asked_for_a_full_sync_and_for_finders_tags(tmp_path, monkeypatch):
    """These are mocks, which show only that the calls are made."""
    original, copy, calls = tmp_path / "a.mp3", tmp_path / "copy", []
    original.touch()
    monkeypatch.setattr(platforms, "IS_MAC", True)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, request: calls.append(request))
    system = SimpleNamespace(copyfile=lambda *arguments: calls.append(arguments))
    monkeypatch.setattr(ctypes, "CDLL", lambda _: system)
    with copy.open("wb") as file:
        platforms.copy_attributes(str(original), copy)
        platforms.sync(file.fileno())
    assert calls == [(bytes(original), bytes(copy), None, 5), 51]


def test_every_command_has_examples_that_it_accepts():
    commands = typer.main.get_command(app).commands
    assert commands.keys() == EXAMPLES.keys()
    for name, lines in EXAMPLES.items():
        for arguments in lines:
            commands[name].make_context(name, shlex.split(arguments))
    assert f"smlentf tag {EXAMPLES['tag'][0]}" in smlentf("tag", "--help").stdout


def test_the_shell_completes_commands_and_options():
    def completed(words):
        asked = {
            "_SMLENTF_COMPLETE": "complete_bash",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        return command(sys.executable, "-m", "smlentf", env=os.environ | asked).stdout.split()

    assert completed("smlentf se") == ["search"] and completed("smlentf tag --dr") == ["--dry-run"]
