"""The review page, in a real browser. The music is synthetic."""

import http.client
import shutil
import socket
import subprocess
import sys
import wave
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import mutagen
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from running import read_rows, rows_of, smlentf, write_rows
from smlentf import load_model
from smlentf.io.tags.file import read_tags
from sounds import melody, write_audio

TAG = '<img src=x onerror="document.title=1"> beat'
expect.set_options(timeout=120_000)


@contextmanager
def reviewing(home, source="Music", model="my.smlentf"):
    """It ends with a kill."""
    arguments = (
        "review",
        source,
        "--model",
        model,
        "--no-browser",
        "--cores",
        "1",
        "--config",
        "folds=2",
    )
    with subprocess.Popen(
        [sys.executable, "-m", "smlentf", *arguments], cwd=home, stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=program, args=["--autoplay-policy=no-user-gesture-required"]
        )


@pytest.fixture
def page(browser):
    page, errors, hosts = browser.new_page(), [], set()
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
    yield page
    page.close()
    assert not errors and hosts - {None} == {"127.0.0.1"}


@pytest.fixture(scope="module")
def untagged(once, music):
    def make(folder):
        (folder / "Music").mkdir()
        for row in read_rows(music / "tracks.csv"):
            with wave.open(str(music / row["path"])) as file:
                sound = np.frombuffer(file.readframes(-1), "<i2") / 2**15
            file = mutagen.File(
                write_audio(folder / "Music" / row["path"].replace("wav", "flac"), sound)
            )
            file.update({"title": f"<b>{row['path']}</b>", "artist": row["artist"]})
            file.save()

    return once("untagged-files", make)


@pytest.fixture
def home(untagged, tmp_path):
    return shutil.copytree(untagged, tmp_path / "home")


def press(page, name):
    page.get_by_role("button", name=name).first.click()


def wait_until(page, condition):
    """The page's policy forbids the eval that wait_for_function needs."""
    for _ in range(1200):
        if page.evaluate(condition):
            return
        page.wait_for_timeout(50)
    pytest.fail(condition)


def test_teach_restart_make_a_playlist_write_and_undo(page, home, music):
    has_drums = {
        f"<b>{row['path']}</b>": "drums" in row["tags"] for row in read_rows(music / "tracks.csv")
    }
    with reviewing(home) as address:
        page.goto(address)
        page.get_by_label("Your word").fill(TAG)
        page.keyboard.press("Enter")
        for count, title in enumerate([title for title in has_drums if has_drums[title]][:3], 1):
            page.get_by_label("Find by title").fill(title)
            expect(page.locator("#found li")).to_have_count(1)
            expect(page.locator("#found li")).to_contain_text(title)
            press(page, "Example:")
            expect(page.locator("#picked")).to_contain_text(f"{count} example")
        press(page, "Ask me questions")
        expect(page.get_by_role("heading", name=f"Is this “{TAG}”?")).to_be_visible()
        titles = []
        for count in range(1, 19):
            titles.append(page.locator("#title").inner_text())
            page.keyboard.press("y" if has_drums[titles[-1]] else "n")
            yes = sum(map(has_drums.get, titles))
            expect(page.locator("#standing")).to_contain_text(
                f"{3 + yes} found, {count - yes} ruled"
            )
        assert len(set(titles)) == 18 and sum(map(has_drums.get, titles[:6])) >= 4
        expect(page.locator("#standing")).to_contain_text("ROC-AUC is about")
        page.keyboard.press("u")
        expect(page.locator("#title")).to_have_text(titles[-1])
        yes -= has_drums[titles[-1]]
        expect(page.locator("#standing")).to_contain_text(f"{3 + yes} found, {17 - yes} ruled")
    page.keyboard.press("y")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    expect(page.locator("#title")).to_have_text(titles[-1])
    assert len(read_rows(home / "my.decisions.csv")) == 20

    def groupings():
        return {
            own.title: own.fields["grouping"] for own in map(read_tags, home.glob("Music/*.flac"))
        }

    with reviewing(home) as address:
        page.goto(address)
        expect(page.locator("#taught")).to_contain_text(f"{TAG}{3 + yes} found")
        page.get_by_role("link", name="Browse").click()
        page.locator("#with").select_option(TAG)
        expect(page.locator("#matches li").first).to_contain_text("100%")
        page.get_by_label("Playlist's name").fill("../out")
        press(page, "Save playlist")
        expect(page.get_by_role("alert")).to_contain_text("no slash")
        page.get_by_label("Playlist's name").fill("beats")
        press(page, "Save playlist")
        expect(page.locator("#note")).to_contain_text("Saved")
        assert all(
            (home / "Music" / line).exists()
            for line in (home / "Music/beats.m3u8").read_text().splitlines()[3::2]
        )

        before = groupings()
        page.get_by_role("link", name="Apply").click()
        expect(page.locator("#changes")).to_contain_text(TAG)
        assert groupings() == before and load_model(home / "my.smlentf").vocabulary == [TAG]
        press(page, "Write to")
        expect(page.locator("#note")).to_contain_text("Changed")
        written = {title: each for title, each in groupings().items() if each.values}
        assert (
            sum(each.values == [TAG] and not each.mark.tags for each in written.values()) == 3 + yes
        )
        assert np.mean([has_drums[title] for title in written]) > 0.85
        press(page, "Undo the write")
        expect(page.locator("#note")).to_contain_text("Put back")
        assert groupings() == before
    assert page.title() == "Music – smlentf" and not page.locator("main img, main b").count()


def test_guesses_and_doubts_are_checked_and_a_new_table_is_written(page, music, tmp_path):
    rows = rows_of(music)
    rows[0]["tags"], rows[2]["tags"] = "", rows[2]["tags"].replace("; drums", "")
    write_rows(tmp_path / "t.csv", rows)
    with reviewing(tmp_path, "t.csv") as address:
        page.goto(f"{address}#review")
        expect(page.locator("#kind")).to_contain_text("Probably missing")
        expect(page.locator("#title")).to_have_text("piece-000")
        expect(page.locator("#reasons")).to_contain_text("Nearest with this tag")
        expect(page.get_by_role("img", name="over time")).to_be_visible()
        tag = page.locator("#question").inner_text()[9:-2]
        page.keyboard.press("y")
        page.get_by_role("link", name="Apply").click()
        press(page, "Write a new table")
        expect(page.locator("#note")).to_contain_text("t.tagged.csv")
    assert [(row["tag"], row["answer"]) for row in read_rows(tmp_path / "my.decisions.csv")] == [
        (tag, "yes")
    ]
    first = read_rows(tmp_path / "t.tagged.csv")[0]
    assert tag in first["tags"] and tag not in first["guessed"]


def test_a_model_of_other_sources_is_not_replaced(page, home, model_file):
    shutil.copy(model_file, home / "my.smlentf")
    (home / "my.decisions.csv").write_text("path,tag,answer\nMusic/piece-000.flac,mine,yes\n")
    with reviewing(home) as address:
        page.goto(f"{address}#apply")
        expect(page.locator("#note")).to_contain_text("trained on other sources")
        expect(page.locator("#changes")).to_contain_text("mine")
    assert (home / "my.smlentf").read_bytes() == model_file.read_bytes()


def test_any_format_plays_and_seeks_in_a_narrow_window(page, tmp_path):
    (tmp_path / "Music").mkdir()
    for seed, (name, codec) in enumerate([("a.mp3", None), ("b.aiff", None), ("c.m4a", "alac")]):
        write_audio(tmp_path / "Music" / name, melody(40, seed=seed), codec=codec)
    page.set_viewport_size({"width": 320, "height": 640})
    with reviewing(tmp_path) as address:
        page.goto(f"{address}#browse")
        for name in "abc":
            press(page, f"Play {name}")
            wait_until(page, "player.currentTime > 0.1 && player.duration > 39")
            for _ in range(2):
                page.keyboard.press("ArrowRight")
            assert page.evaluate("player.currentTime") >= 20
            wait_until(page, "!player.seeking && player.currentTime > 20.2")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_an_empty_folder_says_what_to_do(page, tmp_path):
    (tmp_path / "Music").mkdir()
    with reviewing(tmp_path) as address:
        page.goto(address)
        expect(page.get_by_role("alert")).to_contain_text("smlentf check")


def test_each_guard(page, home):
    (home / "secret.txt").write_text("secret")
    (home / "list.m3u").write_text("Music/piece-000.flac\nsecret.txt\n")
    with reviewing(home, "list.m3u") as address:
        parts = urlsplit(address)

        def status(path, query=parts.query, body=None, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", parts.port)
            connection.request(
                "POST" if body else "GET",
                f"{path}?{query}",
                body,
                {"Content-Type": "application/json", **headers},
            )
            return connection.getresponse().status

        assert page.goto(address.partition("?")[0]).status == 403
        page.goto(address)
        expect(page.locator("#summary")).to_contain_text("1 file cannot be used")
        assert parts.hostname == "127.0.0.1" and status("/audio/0", Range="bytes=10-20") == 206
        answer = '{"track": 0, "tag": "x", "answer": "yes"}'
        for path, body in [
            ("/", None),
            ("/audio/0", None),
            ("/work/1", None),
            ("/static/common.js", None),
            ("/api/answer", answer),
        ]:
            refused = [
                status(path, "", body),
                status(path, "token=%C3%A9", body),
                status(path, body=body, Host=f"other.invalid:{parts.port}"),
                status(path, body=body, Origin="http://other.invalid"),
                status(path, body=body, Origin="null"),
            ]
            assert refused == [403] * 5
        assert [
            status(path)
            for path in (
                "/audio/1",
                "/audio/2",
                "/audio/-1",
                "/audio/../secret.txt",
                "/static/../server.py",
            )
        ] == [404] * 5
        assert (
            status("/api/answer", body=answer.replace("0", "9"))
            == status("/api/__init__", body="{}")
            == 404
        )
        assert status("/api/answer", body=answer.replace("yes", "maybe")) == 400
        assert (
            not (home / "my.decisions.csv").exists() and status("/api/answer", body=answer) == 200
        )
        if (table := Path("/proc/net/tcp")).exists():
            with table.open() as sockets:
                listening = [line.split()[1] for line in sockets if line.split()[3] == "0A"]
            assert [each for each in listening if each.endswith(f":{parts.port:04X}")] == [
                f"0100007F:{parts.port:04X}"
            ]


def test_a_slip_stops_it_before_it_serves(home):
    review = "review", "--no-browser", "--model"
    assert "no such file or folder" in smlentf(*review, "m", "Musik", cwd=home, status=1).stderr
    assert (
        "not a model"
        in smlentf(*review, "Music/piece-000.flac", "Music", cwd=home, status=1).stderr
    )
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = smlentf(*review, "m", "Music", "--port", taken.getsockname()[1], cwd=home, status=1)
    assert "cannot be used" in done.stderr and not done.stdout
