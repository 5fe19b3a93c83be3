"""The review page keeps a person's work: their playlist, their answers and their choices in Apply."""

import json
import shutil

import mutagen
import pytest
from playwright.sync_api import expect

from browsing import (
    answers,
    asked,
    go,
    key_of,
    listed,
    on_playlist,
    opened,
    press,
    retag,
    reviewing,
    save_as,
    undo_the_write,
    wait_until,
)
from running import smlentf, write_rows
from smlentf import load_model
from smlentf.tagfile.file import read_tags


def piece(number):
    return f"<b>piece-{number:03}.wav</b>"


def path_of(home, number):
    return home / f"Music/piece-{number:03}.flac"


def find(page, text, count):
    page.get_by_label("Title, artist or album", exact=True).fill(text)
    expect(page.locator("#matches > li")).to_have_count(count)


def test_the_playlist_outlasts_searches_screens_a_restart_and_deleted_files(page, taught):
    def saved():
        lines = (taught / "Music/set.m3u8").read_text().splitlines()[3::2]
        return [f"<b>{line.replace('flac', 'wav')}</b>" for line in lines]

    with reviewing(taught) as address:
        opened(page, address, "browse")
        find(page, "piece-01", 10)
        press(page, "Add all")
        find(page, "piece-031", 1)
        press(page, "In the playlist")
        order = [*range(10, 20), 31]
        expect(on_playlist(page)).to_have_text(list(map(piece, order)))

        page.locator("#playlist .close").first.click(click_count=3)  # Each click takes off one.
        page.locator("#playlist .grip").nth(3).drag_to(page.locator("#playlist-size"))
        page.locator("#playlist .grip").nth(1).press("ArrowDown")
        order = [16, 14, 13, 15, 17, 18, 19, 31]
        expect(on_playlist(page)).to_have_text(list(map(piece, order)))

        page.locator("#playlist-play").click()
        find(page, "z", 0)
        go(page, "Start")
        wait_until(page, "player.currentTime > 0.1")
        page.evaluate("player.currentTime = player.duration - 0.1")
        expect(page.locator("#playing-title")).to_have_text(piece(14))
        page.goto(f"{address}#ask?tag=beat")
        expect(page.locator("#playing-title")).to_have_text(asked(page))
        go(page, "Playlist")
        expect(page.locator("#playing-title")).to_have_text(piece(14))
        page.reload()
        expect(on_playlist(page)).to_have_text(list(map(piece, order)))
        alike = f"browse?like={key_of(path_of(taught, 20))}"

    for number in (0, 1, 17):  # Every later row of the library now has another number.
        path_of(taught, number).unlink()
    with reviewing(taught) as address:
        opened(page, address, alike)
        expect(page.locator("#chips")).to_contain_text(piece(20))
        expect(on_playlist(page)).to_have_text(list(map(piece, order)))
        said = page.locator("#playlist-message")
        save_as(page, "set")
        expect(said).to_contain_text(f"these are missing: {piece(17)}")
        page.locator("#playlist li", has_text="Missing").locator(".close").click()
        order.remove(17)
        save_as(page, "set")
        expect(said).to_contain_text("Saved 7 tracks")
        assert saved() == list(map(piece, order))

        press(page, "Clear")
        expect(on_playlist(page)).to_have_count(0)
        press(page, "Undo")
        expect(on_playlist(page)).to_have_count(7)
        press(page, "Take off the list")
        save_as(page, "set")
        expect(said).to_contain_text("exists already")
        assert len(saved()) == 7
        press(page, "Open…")
        press(page, "set.m3u8")
        expect(on_playlist(page)).to_have_text(saved())
        press(page, "Take off the list")
        press(page, "Save playlist")
        press(page, "Replace it")
        expect(said).to_contain_text("Saved 6 tracks")
        assert saved() == list(map(piece, order[1:]))


def test_a_query_keeps_what_was_typed_and_more_like_it_starts_from_its_example(page, taught):
    for number in range(32):
        retag(path_of(taught, number), bpm=str(80 + number))
    with reviewing(taught) as address:
        opened(page, address, "browse")
        press(page, "Filters")
        page.get_by_label("Tempo").fill("85..")
        page.get_by_label("Tag", exact=True).fill("beat")
        press(page, "With", exact=True)
        expect(page.locator("#chips li")).to_have_text(["tempo 85..", "beat"])
        expect(page.locator("#matches .fact")).to_have_count(20)
        number = int(listed(page)[0][9:12])
        expect(page.locator("#matches .fact").first).to_have_text(f"{80 + number} bpm")

        page.goto(f"{address}#browse?shown=5")
        expect(page.locator("#matches > li")).to_have_count(5)
        page.get_by_label("Minutes in all").fill("60")
        press(page, "Show these")
        expect(page.locator("#matches > li")).to_have_count(32)

        press(page, "Remove: 60 minutes")
        find(page, "piece", 20)
        press(page, "Show more")
        expect(page.locator("#matches > li")).to_have_count(32)
        page.get_by_role("button", name="More like it").last.click()
        expect(page.locator("#chips li")).to_have_text([f"like {piece(31)}"])
        expect(page.locator("#matches > li")).to_have_count(20)
        find_box = page.get_by_label("Title, artist or album", exact=True)
        assert listed(page)[0] == piece(31) and not find_box.input_value()
        wait_until(page, "scrollY === 0")


def test_an_answer_on_a_starter_word_keeps_the_owners_synonyms_and_the_chances(page, untagged):
    for number in range(3):  # Too few to learn from.
        retag(path_of(untagged, number), mood="calmness")

    def matching(tag):
        page.goto(f"{address}#start")
        expect(page.locator("#state")).to_be_visible()
        with page.expect_response("**/api/browse*") as reply:
            page.goto(f"{address}#browse?tag={tag}&chance=50&count=32")
        return {each["title"]: each["score"] for each in reply.value.json()["tracks"]}

    with reviewing(untagged, model=None) as address:
        opened(page, address, "start")
        before = matching("sad")
        for tag, key in (("calm", "n"), ("sad", "y")):
            page.goto(f"{address}#ask?tag={tag}")
            assert asked(page) not in map(piece, range(3)) or tag == "sad"
            page.keyboard.press(key)
            expect(page.locator("#last")).to_contain_text(tag)
        assert [matching("calm").get(piece(number)) for number in range(3)] == [1, 1, 1]
        assert len(matching("sad")) <= len(before) + 8


@pytest.fixture
def many_blanks(home):
    """A library with 104 more blank files, in albums of eight, and one answer."""
    options = "--model", "m", "--write", "--dry-run", "--format", "json"
    changes = json.loads(smlentf("tag", "Music", *options, cwd=home).stdout)
    sure = sorted({each["path"] for each in changes})
    for number in range(104):
        (folder := home / f"Music/Record {number // 8:02}").mkdir(exist_ok=True)
        copy = shutil.copy(sure[number % len(sure)], folder / f"{number}.flac")
        retag(copy, title=f"Song {number:03}", album=folder.name, artist=f"Band {number}")
    write_rows(
        home / "m.decisions.csv", [{"path": "Music/01.flac", "tag": "mine", "answer": "yes"}]
    )
    return home


def test_apply_shows_every_change_and_writes_just_what_is_ticked(page, many_blanks):
    def words():
        files = map(read_tags, many_blanks.rglob("*.flac"))
        return {
            (tags.title, name, value)
            for tags in files
            for name, content in tags.fields.items()
            for value in content.values
            if tags.title
        }

    def shown():
        return page.evaluate("""() => [...document.querySelectorAll('#changes li li:not(.left-out) ins')].map(
            (word) => [word.closest('li').querySelector('.title'), word.parentNode.firstChild, word.firstChild]
            .map((each) => each.textContent))""")

    rows = page.locator("#changes li li")
    with reviewing(many_blanks, model="m") as address:
        opened(page, address, "apply")
        expect(page.locator("#write")).to_be_visible()
        total = int(page.inner_text("#write").split()[2])
        assert total > 105
        page.get_by_label("Which changes").select_option("answers")
        expect(rows.locator("ins.answer")).to_have_text(["mine your answer"])
        page.get_by_label("Which changes").select_option("all")
        page.get_by_label("Find a change").fill("song 103")
        expect(rows).to_have_count(1)
        expect(rows.locator("ins.guess").first).to_be_visible()
        assert not rows.locator("ins.answer").count()
        page.get_by_label("Write Song 103").click()
        expect(page.locator("#write")).to_have_text(f"Write to {total - 1} files")
        page.get_by_label("Find a change").fill("")
        expect(rows).to_have_count(100)
        page.get_by_label("Write the album Record 02").click()
        expect(page.locator("#write")).to_have_text(f"Write to {total - 9} files")
        page.get_by_text("Leave out a word").click()
        page.get_by_label("Write the word Dance").click()
        expect(page.locator(".word.left-out").first).to_have_text("Dance left out")

    with reviewing(many_blanks, model="m") as address:
        opened(page, address, "apply")
        expect(page.locator("#write")).to_be_visible()
        promised = shown()
        press(page, "Next", exact=True)
        expect(rows).to_have_count(total - 100)
        promised = {tuple(each) for each in promised + shown() if each[0].startswith("Song")}
        press(page, "Write to")
        expect(page.locator("#outcome")).to_contain_text("Changed")
        assert words() == promised and len(promised) > 20
        assert not [each for each in promised if {"Dance", "Song 103", "Song 016"} & {*each}]
        expect(page.locator("#runs")).to_contain_text("files, it added")
        expect(page.locator("#runs small")).to_contain_text("with m")

        retag(many_blanks / "Music/Record 00/1.flac", comment="saved since")
        press(page, "Undo write")
        expect(page.locator("#apply-message")).to_contain_text("1 file will be left alone")
        assert rows.locator("del").count() > 20 and words() > promised
        press(page, "Restore")
        expect(page.locator("#outcome")).to_contain_text("Restored")
        assert {title for title, *_ in words()} == {"Song 001"}


def test_an_albums_answer_names_its_tracks_spares_the_owners_and_is_undone_as_one(page, home):
    for number in (0, 1, 2, 4, 8):  # The owner has given 1 and 2 a genre.
        retag(home / f"Music/{number:02}.flac", album="One", artist=f"Band {number}")
    retag(home / "Music/01.flac", genre="Dance")
    retag(home / "Music/02.flac", genre="Still")
    question = f"ask?tag=Dance&track={key_of(home / 'Music/00.flac')}"
    with reviewing(home) as address:
        opened(page, address, question)
        asked(page)
        expect(page.locator("#album-tracks")).to_have_text("04 · 08")
        page.keyboard.type("ay")
        expect(page.locator("#last")).to_contain_text("and 2 other tracks")
        assert len(answers(home)) == 3 and not page.locator("#whole-album").is_checked()
        go(page, "Apply")
        press(page, "Write to")
        expect(page.locator("#outcome")).to_contain_text("Changed")
        genres = [mutagen.File(home / f"Music/{n:02}.flac")["genre"] for n in (0, 2, 4, 8)]
        assert genres == [["Dance"], ["Still"], ["Dance"], ["Dance"]]
        undo_the_write(page)
    with reviewing(home) as address:
        opened(page, address, "ask?tag=Dance")
        expect(page.locator("#last")).to_contain_text("Apply will add “Dance” to genre")
        page.keyboard.press("u")
        expect(page.locator("#asked .title")).to_have_text("00")
        assert not answers(home)


def test_no_answer_goes_unannounced_and_a_restart_forgets_no_merge(page, taught):
    has_beat = next(row["path"] for row in answers(taught) if row["answer"] == "yes")
    with (taught / "my.decisions.csv").open("a") as file:
        file.write(
            f"Music/piece-020.flac,baet,yes\nMusic/piece-021.flac,baet,no\n{has_beat},baet,no\n"
        )
        file.write("Music/piece-022.flac,never,no\nMusic/piece-023.flac,once,yes\n")

    def said():
        return sorted((row["path"], row["tag"], row["answer"]) for row in answers(taught))

    original = said()
    with reviewing(taught) as address:
        opened(page, address, "start")
        press(page, "Learn my tags")
        expect(page.locator("#start-message")).to_contain_text("has learned")
        go(page, "Tags")
        expect(page.locator("#all-tags li", has_text="never")).to_contain_text("0 tracks, 1 answer")
        page.route("**/api/learn*", lambda route: route.abort())  # The page stops before it trains.
        page.get_by_role("link", name="baet", exact=True).click()
        page.get_by_label("New name").fill("beat")
        press(page, "Rename")
        expect(page.locator("#tag-message")).to_contain_text(
            "It moves 2 answers to “beat”. It deletes 1 no on tracks that you have given “beat”."
        )
        press(page, "Merge them")
        expect(page.locator("#tags-message")).to_contain_text("is merged into")
        assert ("Music/piece-021.flac", "beat", "no") in said()
        page.goto(f"{address}#tag?tag=once")
        press(page, "Forget:")
        expect(page.locator("#tag-message")).to_contain_text("is forgotten")
    page.unroute("**/api/learn*")

    with reviewing(taught) as address:
        opened(page, address, "start")
        press(page, "Learn my newest answers")
        expect(page.locator("#start-message")).to_contain_text("has learned")
        assert load_model(taught / "my.smlentf").vocabulary == ["beat"]
        page.goto(f"{address}#tag?tag=never")
        press(page, "Delete", exact=True)
        expect(page.locator("#tag-message")).to_contain_text("It deletes 1 answer.")
        press(page, "Delete the tag")
        page.locator("#tags-message").get_by_role("button", name="Undo").click()
        expect(page.locator("#tags-message")).to_contain_text("“never” is back")
        page.get_by_text("Earlier renamings").click()
        press(page, "Undo: “baet” became “beat”")
        expect(page.locator("#tags-message")).to_contain_text("“baet” is back")
        assert said() == [each for each in original if each[1] != "once"]
