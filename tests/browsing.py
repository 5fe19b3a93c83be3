"""Fixtures and helpers for the tests of the review page. The music is synthetic."""

import os
import shutil
import subprocess
import sys
import wave
from contextlib import contextmanager
from urllib.parse import urlsplit

import mutagen
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from running import read_rows
from smlentf.library.index import audio_hash
from sounds import write_audio

expect.set_options(timeout=60_000)


def program(*names):
    """Find a program. A test that lacks it is skipped, except in CI."""
    if not (found := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {names[0]}")
    return found


@contextmanager
def server_of(home, *arguments, **options):
    """Start `smlentf review`, and end it with a kill."""
    start = sys.executable, "-m", "smlentf", "review", "--no-browser", *arguments
    with subprocess.Popen(start, cwd=home, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield server
        finally:
            server.kill()


@contextmanager
def reviewing(home, source="Music", model="my.smlentf", **options):
    with_model = ("--model", model) if model else ()
    with server_of(home, source, *with_model, "--cores", "1", **options) as server:
        yield server.stdout.readline().strip()


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--autoplay-policy=no-user-gesture-required"]
        )


@pytest.fixture
def page(browser):
    context, errors, hosts = browser.new_context(), [], set()
    context.set_default_timeout(60_000)
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield context.new_page()
    context.close()
    assert not errors and hosts - {None} == {"127.0.0.1"}


@pytest.fixture
def untagged(once, music, tmp_path):
    """A folder with Music, whose 32 files have titles, artists and albums of four, but no tags."""

    def make(folder):
        (folder / "Music").mkdir()
        for row in read_rows(music / "tracks.csv"):
            with wave.open(str(music / row["path"])) as file:
                sound = np.frombuffer(file.readframes(-1), "<i2") / 2**15
            path = write_audio(folder / "Music" / row["path"].replace("wav", "flac"), sound)
            file, artist = mutagen.File(path), row["artist"]
            file.update(
                {"title": f"<b>{row['path']}</b>", "artist": artist, "album": f"Été of {artist}"}
            )
            file.save()

    return shutil.copytree(once("untagged-files", make), tmp_path / "untagged")


def with_drums(music):
    """Tell, by the title in `untagged`, whether a piece has drums."""
    return {
        f"<b>{row['path']}</b>": "drums" in row["tags"] for row in read_rows(music / "tracks.csv")
    }


def write_answers(home, music, tag="beat", count=12, name="my"):
    """Answer for the first pieces, as a person would by hand, with no hash of the audio."""
    truth = list(with_drums(music).values())[:count]
    lines = [
        f"Music/piece-{n:03}.flac,{tag},{'yes' if has else 'no'}\n" for n, has in enumerate(truth)
    ]
    (home / f"{name}.decisions.csv").write_text("".join(["path,tag,answer\n", *lines]))


@pytest.fixture
def taught(untagged, music):
    """A library with twelve answers on `beat`, which were written by hand."""
    write_answers(untagged, music)
    return untagged


def answers(home):
    return read_rows(home / "my.decisions.csv")


def retag(path, **fields):
    file = mutagen.File(path)
    file.update(fields)
    file.save()


def press(page, name, exact=False):
    page.get_by_role("button", name=name, exact=exact).first.click()


def go(page, screen):
    page.get_by_role("navigation").get_by_role("link", name=screen).click()


def wait_until(page, condition):
    """The page's policy forbids the eval that wait_for_function needs."""
    for _ in range(1200):
        if page.evaluate(condition):
            return
        page.wait_for_timeout(50)
    pytest.fail(condition)


def asked(page):
    """Wait for a question that can be answered, and return its track's title."""
    expect(page.locator("#yes")).to_be_visible()
    expect(page.locator("#asking-message")).not_to_have_attribute("data-busy", "true")
    return page.locator("#asked .title").inner_text()


def listed(page):
    return page.locator("#matches .title").all_inner_texts()


def on_playlist(page):
    return page.locator("#playlist-tracks .title")


def opened(page, address, screen):
    """Go to a screen once every track has been analysed."""
    page.goto(address)
    expect(page.locator("#summary")).to_contain_text("can be used,")
    page.goto(f"{address}#{screen}")


def key_of(path):
    """Return what the page's address calls a file."""
    return audio_hash(str(path))[:12]


def save_as(page, name):
    page.get_by_label("Playlist's name").fill(name)
    press(page, "Save playlist")


def undo_the_write(page):
    press(page, "Undo write")
    press(page, "Restore")
    expect(page.locator("#outcome")).to_contain_text("Restored")
