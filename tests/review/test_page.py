"""The main paths through the review page, in real browsers."""

import http.client
import shutil
import socket
import tarfile
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import mutagen
import numpy as np
from mutagen.flac import Picture
from PIL import Image
from playwright.sync_api import expect
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.support.wait import WebDriverWait

from browsing import (
    asked,
    go,
    key_of,
    listed,
    opened,
    press,
    program,
    retag,
    reviewing,
    save_as,
    undo_the_write,
    wait_until,
    with_drums,
    write_answers,
)
from running import command, read_rows, rows_of, smlentf, write_rows
from smlentf import load_model
from smlentf.core.files import digest
from smlentf.tagfile.file import read_tags
from sounds import melody, write_audio

TAG = '<img src=x onerror="document.title=1"> beat'


BROKEN_WORDS = """() => {
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), broken = [];
  while (texts.nextNode()) {
    if (texts.currentNode.parentNode.id === "kept") continue; // A long path must break somewhere.
    for (const { 0: word, index } of texts.currentNode.data.matchAll(/\\p{L}+/gu)) {
      const range = new Range();
      range.setStart(texts.currentNode, index);
      range.setEnd(texts.currentNode, index + word.length);
      if (new Set([...range.getClientRects()].map((each) => each.top)).size > 1) broken.push(word);
    }
  }
  return broken;
}"""


def with_progress(answers, area, route, _request):
    reply = route.fetch().json()
    reply["progress"] |= {"answers": answers, "roc_auc": area}
    route.fulfill(json=reply)


def groupings(home):
    return {own.title: own.fields["grouping"] for own in map(read_tags, home.glob("Music/*.flac"))}


def test_teach_restart_make_a_playlist_write_and_undo(page, untagged, music):
    home, has_drums = untagged, with_drums(music)
    with reviewing(home) as address:
        page.goto(address)
        expect(page.locator("#state")).to_have_text("Your library has no tags yet")
        expect(page.locator("#summary")).to_contain_text("32 tracks can be used,")
        press(page, "Teach a word")
        page.get_by_label("Your word").fill(TAG)
        page.keyboard.press("Enter")
        for count, title in enumerate([title for title in has_drums if has_drums[title]][:3], 1):
            page.get_by_label("Find by title").fill(title)
            expect(page.locator("#found .title")).to_have_text([title])
            press(page, "Example:")
            expect(page.locator("#picked li")).to_have_count(count)
        press(page, "Ask me questions")
        expect(page.get_by_role("heading", name=f"Is this “{TAG}”?")).to_be_visible()
        titles = []
        for count in range(1, 19):
            titles.append(asked(page))
            assert ("at random" in page.inner_text("#why")) == (count % 4 == 0)
            page.keyboard.press("y" if has_drums[titles[-1]] else "n")
            expect(page.locator("#last")).to_contain_text(titles[-1])
            if count < 10:
                expect(page.locator("#standing")).to_contain_text(
                    f"About {37 - count} more answers"
                )
                assert page.evaluate("standing.firstChild.position") == (3 + count) / 40
        assert len(set(titles)) == 18 and sum(map(has_drums.get, titles[:6])) >= 4
        page.keyboard.press("u")
        expect(page.locator("#asked .title")).to_have_text(titles[-1])
        yes = sum(map(has_drums.get, titles[:-1]))
        asked(page)
    page.keyboard.press("y")
    expect(page.locator("#asking-message")).to_contain_text("does not answer")
    assert asked(page) == titles[-1] and len(read_rows(home / "my.decisions.csv")) == 20

    with reviewing(home) as address:
        opened(page, address, "teach")
        expect(page.locator("#taught")).to_contain_text(f"{TAG}{3 + yes} tracks, 20 answers")
        press(page, "Go on with")
        asked(page)
        # This library is too small for forty answers, so the reply is given other figures.
        for answers, area, said in (
            (20, 0.95, "so you can stop here"),
            (20, 0.8, "About 20 more answers"),
            (40, 0.8, "so you can stop here"),
            (40, 0.55, "still hard to hear"),
        ):
            page.route("**/api/question*", partial(with_progress, answers, area), times=1)
            page.reload()
            expect(page.locator("#standing")).to_contain_text(said)
        press(page, "Done")
        expect(page.locator("#list-size")).to_contain_text("12 tracks")
        assert not {*listed(page)} & {*titles[:-1]}
        press(page, "Remove: not my own")
        expect(page.locator("#matches .chance").first).to_have_text("100%")
        press(page, "Add all")
        save_as(page, "beats")
        expect(page.locator("#playlist-message")).to_contain_text("Saved 20 tracks")
        lines = (home / "Music/beats.m3u8").read_text().splitlines()[3::2]
        assert all((home / "Music" / line).exists() for line in lines)

        before = groupings(home)
        go(page, "Apply")
        expect(page.locator("#write")).to_be_visible()
        expect(page.locator("#changes")).to_contain_text(TAG)
        assert groupings(home) == before and load_model(home / "my.smlentf").vocabulary == [TAG]
        press(page, "Write to")
        expect(page.locator("#outcome")).to_contain_text("Changed")
        written = {title: each for title, each in groupings(home).items() if each.values}
        assert (
            sum(each.values == [TAG] and not each.mark.tags for each in written.values()) == 3 + yes
        )
        assert np.mean([has_drums[title] for title in written]) > 0.85
        undo_the_write(page)
        assert groupings(home) == before
        go(page, "Start")
        expect(page.locator("#state")).to_have_text("Your library is ready")
    assert (
        page.title() == "Music – smlentf" and not page.locator("main img[onerror], main b").count()
    )


def test_browse_plays_through_filters_and_corrects(page, untagged, music):
    write_answers(untagged, music)
    file, picture = mutagen.File(untagged / "Music/piece-000.flac"), Picture()
    Image.new("RGB", (600, 600), "red").save(untagged / "c.png")
    picture.data, picture.mime, picture.type = (untagged / "c.png").read_bytes(), "image/png", 3
    file.add_picture(picture)
    file["bpm"] = "100"
    file.save()
    page.add_init_script(  # No test can press the system's keys, so this catches their actions.
        "window.mediaKeys = {}; navigator.mediaSession.setActionHandler = (k, f) => mediaKeys[k] = f"
    )
    with reviewing(untagged) as address:
        opened(page, address, "browse")
        expect(page.locator("#list-size")).to_contain_text("20 of 32 tracks")
        expect(page.locator("#matches img")).to_have_count(1)
        press(page, "Play all")
        wait_until(page, "player.currentTime > 0.1")
        page.evaluate("player.currentTime = player.duration - 0.1")
        expect(page.locator("#playing")).to_contain_text("piece-001")
        assert page.evaluate("navigator.mediaSession.metadata.title") == "<b>piece-001.wav</b>"
        page.evaluate("mediaKeys.previoustrack()")
        expect(page.locator("#playing-cover img")).to_have_js_property("naturalWidth", 128)
        page.evaluate("mediaKeys.pause()")
        expect(page.locator("#pause")).to_have_accessible_name("Play")

        press(page, "Filters")
        page.get_by_label("Tempo").fill("110..90")
        press(page, "Show these")
        expect(page.locator("#browse-message")).to_have_text(
            "Put the lower end of the tempo first."
        )
        press(page, "Filters")
        page.get_by_label("Tempo", exact=True).fill("90..110")
        press(page, "Show these")
        expect(page.locator("#browse-message")).to_contain_text("31 tracks with no tempo")
        assert listed(page) == ["<b>piece-000.wav</b>"]

        assert not page.locator("#matches .editor").is_visible()
        press(page, "Correct the tags")
        page.get_by_label("A tag for").press_sequentially("yes sir\n")  # Here, letters are no keys.
        expect(page.locator("#matches .own", has_text="yes sir")).to_be_visible()
        press(page, "Wrong: yes sir")
        expect(page.locator("#matches .own", has_text="yes sir")).to_have_count(0)
        page.locator("#matches").get_by_role("button", name="Undo").click()
        expect(page.locator("#matches .own", has_text="yes sir")).to_be_visible()


def test_guesses_are_checked_and_a_table_is_written_twice(page, music, tmp_path):
    rows = rows_of(music)
    rows[0]["tags"], rows[2]["tags"] = "", rows[2]["tags"].replace("; drums", "")
    write_rows(
        tmp_path / "t.csv", [{key.title(): cell for key, cell in row.items()} for row in rows]
    )
    with reviewing(tmp_path, "t.csv") as address:
        page.goto(f"{address}#review")
        expect(page.locator("#kinds")).to_contain_text("Probably missing")
        assert asked(page) == "piece-000"
        expect(page.locator("#reasons")).to_contain_text("Nearest with this tag")
        tag = page.locator("#question").inner_text()[9:-2]
        page.keyboard.press("y")
        expect(page.locator("#last")).to_contain_text(f"Yes to “{tag}”")
        go(page, "Apply")
        expect(page.locator("#write")).to_be_visible()
        filled = page.locator("#changes li li", has_text="piece-000")
        expect(filled.locator(".field")).to_have_text("Tags")
        assert filled.locator("ins").count() == filled.locator(".word").count() > 0  # It was blank.
        press(page, "Write t.tagged.csv")
        expect(page.locator("#outcome")).to_contain_text("t.tagged.csv")
        press(page, "Make the list again")
        press(page, "Write t.tagged-2.csv")
        expect(page.locator("#outcome")).to_contain_text("t.tagged-2.csv")
    first = read_rows(tmp_path / "t.tagged.csv")[0]
    assert tag in first["Tags"] and tag not in first["guessed"]
    assert read_rows(tmp_path / "t.tagged-2.csv")[0] == first


def test_a_model_of_other_sources_is_not_replaced(page, untagged, model_file):
    shutil.copy(model_file, untagged / "my.smlentf")
    (untagged / "my.decisions.csv").write_text("path,tag,answer\nMusic/piece-000.flac,mine,yes\n")
    with reviewing(untagged) as address:
        page.goto(address)
        press(page, "Learn my newest answers")
        expect(page.locator("#start-message")).to_contain_text("trained on other sources")
        go(page, "Apply")
        expect(page.locator("#changes")).to_contain_text("mine")
    assert (untagged / "my.smlentf").read_bytes() == model_file.read_bytes()


def test_any_format_plays_and_seeks_in_a_narrow_window(page, tmp_path):
    (tmp_path / "Music").mkdir()
    formats = ("a.mp3", None), ("b.aiff", None), ("c.m4a", "alac"), ("d.mp4", "ac3")
    for seed, (name, codec) in enumerate(formats):
        write_audio(tmp_path / "Music" / name, melody(40, 32_000, seed), 32_000, codec=codec)
    page.set_viewport_size({"width": 320, "height": 640})
    with reviewing(tmp_path) as address:
        page.goto(address)
        expect(page.locator("#summary")).to_contain_text("4 tracks can be used,")
        go(page, "Browse")
        for name in "abcd":
            press(page, f"Play {name}", exact=True)
            wait_until(page, "player.currentTime > 0.1 && player.duration > 39")
            for _ in range(2):
                page.keyboard.press("ArrowRight")
            assert page.evaluate("player.currentTime") >= 20
            wait_until(page, "!player.seeking && player.currentTime > 20.2")
        # With a picture beside it, AC-3 would play in silence, so it is never served as it is.
        assert (
            page.request.get(
                address.replace("/?", f"/audio/{key_of(tmp_path / 'Music/d.mp4')}?")
            ).headers["content-type"]
            == "audio/flac"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_an_empty_folder_says_what_to_do(page, tmp_path):
    (tmp_path / "Music").mkdir()
    with reviewing(tmp_path) as address:
        page.goto(address)
        expect(page.get_by_role("alert")).to_contain_text("smlentf check")


def test_no_screen_has_a_serious_fault_of_accessibility(page, home, once):
    def fetch(folder):
        command(program("npm"), "pack", "--silent", "axe-core@4.14.1", cwd=folder)

    with tarfile.open(once("axe", fetch) / "axe-core-4.14.1.tgz") as archive:
        axe = archive.extractfile("package/axe.min.js").read().decode()
    write_rows(
        home / "my.decisions.csv", [{"path": "Music/00.flac", "tag": "mine", "answer": "yes"}]
    )
    for number in range(8):
        names = {
            "title": "Sinfonia Concertante für Streichorchester (Extraordinarily Long Version)"
        }
        retag(
            home / f"Music/{number:02}.flac",
            **names,
            artist="Rundfunksinfonieorchester Saarbrücken",
        )
    screens = {
        "review": "#reasons p",
        "start": "#next-steps li",
        "teach": "#taught li",
        "examples?tag=mine": "#picked li",
        "ask?tag=mine": "#asked .title",
        "browse?tag=Dance&minutes=3": "#matches li",
        "playlist": "#playlist-tracks li",
        "tags": "#all-tags li",
        "tag?tag=mine": "#answers li",
        "apply": "#changes input",
    }
    with reviewing(home) as address:
        opened(page, address, "start")
        page.evaluate(axe)
        for screen, sign in screens.items():
            page.goto(f"{address}#{screen}")
            expect(page.locator(sign).first).to_be_visible()
            if screen.startswith("browse"):
                page.set_viewport_size({"width": 1280, "height": 800})
                press(page, "Play all")
                top = page.locator("footer").bounding_box()["y"]
                tenth = page.locator("#matches > li").nth(9).bounding_box()
                assert tenth["y"] + tenth["height"] <= top
                press(page, "Add all")
                press(page, "Correct the tags")
            if screen == "apply":
                page.locator("#changes li li input").first.click()
            for scheme, width in (("light", 1280), ("dark", 380)):
                page.emulate_media(color_scheme=scheme)
                page.set_viewport_size({"width": width, "height": 800})
                found = page.evaluate("axe.run().then((results) => results.violations)")
                serious = [each for each in found if each["impact"] in ("serious", "critical")]
                assert not [(screen, each["id"], each["nodes"][0]["html"]) for each in serious]
                assert page.evaluate("document.documentElement.scrollWidth") <= width
                assert not page.evaluate(BROKEN_WORDS), screen
        page.evaluate("document.querySelector('#apply-intro').style.width = '1rem'")
        assert "answers" in page.evaluate(BROKEN_WORDS)
        page.evaluate("document.querySelector('main').append(document.createElement('button'))")
        assert "button-name" in page.evaluate(
            "axe.run().then((r) => r.violations.map((v) => v.id))"
        )


def test_the_main_paths_in_firefox(untagged, music):
    options, has_drums = webdriver.FirefoxOptions(), with_drums(music)
    options.binary_location = program("firefox-esr", "firefox")
    options.add_argument("--headless")
    service = webdriver.FirefoxService(program("geckodriver"))
    with webdriver.Firefox(options, service) as firefox, reviewing(untagged) as address:
        wait = WebDriverWait(firefox, 60, 0.05, [StaleElementReferenceException])

        def find(selector, text=""):
            def shown(_):
                found = firefox.find_elements("css selector", selector)
                return next(
                    (each for each in found if each.is_displayed() and text in each.text), None
                )

            return wait.until(shown, f"{selector}: {text}")

        firefox.get(address)
        find("#summary", "32 tracks can be used,")
        find("#next-steps button", "Teach a word").click()
        find("#tag-name").send_keys("beat", webdriver.Keys.ENTER)
        find("#find").send_keys(next(title for title in has_drums if has_drums[title]))
        find("#found-count", "1 of 1 track")
        find("#found button", "Example").click()
        find("#picked li")
        find("#ask").click()
        for count in range(1, 9):
            wait.until(
                lambda _: (
                    not find("#asking")
                    .find_element("id", "asking-message")
                    .get_attribute("data-busy")
                )
            )
            title = find("#asked .title").text
            webdriver.ActionChains(firefox).send_keys("y" if has_drums[title] else "n").perform()
            find("#last", title)
            if count == 4:
                title = find("#asked .title").text
                firefox.refresh()
                find("#asked .title", title)
        wait.until(
            lambda _: firefox.execute_script("return document.querySelector('audio').duration > 1")
        )
        find("#done").click()
        find("#browse-message", "The model has learned")
        find("#add-all").click()
        find("nav a", "Playlist").click()
        find("#playlist-name").send_keys("beats", webdriver.Keys.ENTER)
        find("#playlist-message", "Saved 20 tracks")
        find("nav a", "Review").click()
        find("#review h2")
        find("#question")
        for _ in range(2):
            firefox.back()
        find("#chips", "beat")
        find("nav a", "Apply").click()
        find("#write").click()
        find("#outcome", "Changed")
        assert any(each.values == ["beat"] for each in groupings(untagged).values())
        find("#runs button").click()
        find("#write", "Restore").click()
        find("#outcome", "Restored")
    assert not any(each.values for each in groupings(untagged).values())


def test_each_guard(page, untagged):
    home = untagged
    (home / "secret.txt").write_text("secret")
    (home / "list.m3u").write_text("Music/piece-000.flac\nsecret.txt\n")
    with reviewing(home, "list.m3u") as address:
        parts, key = urlsplit(address), key_of(home / "Music/piece-000.flac")
        scripts = "/" + parts.query.removeprefix("token=")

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
        expect(page.locator("#unusable")).to_contain_text("1 file cannot be used")
        assert parts.hostname == "127.0.0.1" and status(f"/audio/{key}", Range="bytes=10-20") == 206
        answer = f'{{"track": "{key}", "tag": "x", "answer": "yes"}}'
        for path, body in [
            ("/", None),
            (f"/audio/{key}", None),
            (f"/cover/{key}", None),
            ("/work/1", None),
            ("/other/main.js", None),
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
                f"/audio/{digest(str(home / 'secret.txt'))[:12]}",
                "/audio/-1",
                "/audio/../secret.txt",
                f"{scripts}/../server.py",
            )
        ] == [404] * 5
        assert (
            status("/api/answer", body=answer.replace(key, "9"))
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


def test_a_slip_stops_it_before_it_serves(untagged):
    home = untagged
    review = "review", "--no-browser", "--model"
    assert "no such file or folder" in smlentf(*review, "m", "Musik", cwd=home, status=1).stderr
    assert (
        "not a model"
        in smlentf(*review, "Music/piece-000.flac", "Music", cwd=home, status=1).stderr
    )
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = smlentf(*review, "m", "Music", "--port", taken.getsockname()[1], cwd=home, status=1)
    assert "cannot be used" in done.stderr and not done.stdout
