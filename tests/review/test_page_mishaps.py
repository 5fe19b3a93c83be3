"""The review page, for someone who double-clicks, reloads, misspells a name or moves a file."""

import os
import shutil
import signal
import subprocess

import mutagen
import pytest
from playwright.sync_api import expect

from browsing import (
    asked,
    go,
    listed,
    opened,
    press,
    reviewing,
    server_of,
    wait_until,
    write_answers,
)
from running import read_rows, write_rows
from smlentf import load_model
from smlentf.core.cache import cache_folder
from smlentf.tagfile.file import read_tags
from sounds import melody, write_audio


@pytest.fixture
def taught(untagged, music):
    """A library with twelve answers on `beat`, which were written by hand."""
    write_answers(untagged, music)
    return untagged


def answers(home):
    return read_rows(home / "my.decisions.csv")


def save_as(page, name):
    page.get_by_label("Playlist's name").fill(name)
    press(page, "Save playlist")


def test_messages_are_true_and_stand_beside_their_subject(page, taught):
    (taught / "Music/mine.m3u8").write_text("#EXTM3U\npiece-000.flac\n")
    with reviewing(taught) as address:
        opened(page, address, "browse?tag=beat")
        said = page.locator("#save-message")
        save_as(page, "good")
        expect(said).to_contain_text("Saved")
        for name, cause in (("../out", "no slash"), (" ", "short name"), ("mine", "another name.")):
            save_as(page, name)
            expect(said).to_contain_text(cause)
            expect(said).to_be_in_viewport()
            assert "Saved" not in said.inner_text() and "--" not in said.inner_text()
        page.goto(f"{address}#browse?tag=baet")
        expect(page.locator("#browse-message")).to_contain_text("Did you mean 'beat'")
        assert not listed(page)

        page.goto(f"{address}#ask?tag=beat&track=20")
        asked(page)
        (taught / "Music/piece-021.flac").unlink()
        page.goto(f"{address}#ask?tag=beat&track=21")
        expect(page.locator("#asking-message")).to_contain_text("cannot be played")

        (taught / "Music/piece-021.flac").write_text("no longer music")
        go(page, "Apply")
        expect(page.locator("#apply-message")).to_contain_text("1 file will be left alone")
        assert (
            page.locator("#apply-message").bounding_box()["y"]
            < page.locator("#changes").bounding_box()["y"]
        )
        page.goto(f"{address}old")
        assert page.inner_text("body").startswith("Open the whole address")


def test_a_saved_playlist_is_the_list_on_screen(page, taught):
    def saved():
        lines = (taught / "Music/set.m3u8").read_text().splitlines()[3::2]
        return [f"<b>{line.replace('flac', 'wav')}</b>" for line in lines]

    with reviewing(taught) as address:
        opened(page, address, "browse?tag=beat&count=6")
        expect(page.locator("#matches > li")).to_have_count(6)
        first = listed(page)
        press(page, "Move down: ")
        page.get_by_role("button", name="Take off the list").last.click()
        page.reload()
        expect(page.locator("#matches .title")).to_have_text([first[1], first[0], *first[2:5]])
        save_as(page, "set")
        expect(page.locator("#save-message")).to_contain_text("Saved 5 tracks")
        assert saved() == listed(page)
        press(page, "Undo my edits")
        expect(page.locator("#matches .title")).to_have_text(first)
        save_as(page, "set")
        expect(page.locator("#save-message")).to_contain_text("exists already")
        assert len(saved()) == 5
        press(page, "Replace it")
        expect(page.locator("#save-message")).to_contain_text("Saved 6 tracks")
        assert saved() == first


def test_a_double_click_counts_once_and_the_keys_work_anywhere(page, taught):
    with reviewing(taught) as address:
        opened(page, address, "ask?tag=beat")
        first = asked(page)
        # The second click comes after the next question has appeared.
        page.locator("#yes").click()
        expect(page.locator("#asked .title")).not_to_have_text(first)
        second = asked(page)
        page.mouse.down(click_count=2)
        page.mouse.up(click_count=2)
        page.locator("#no").dblclick()
        expect(page.locator("#last")).to_contain_text(second)
        third = asked(page)
        assert [row["answer"] for row in answers(taught)[12:]] == ["yes", "no"]

        page.locator("#seek").click()
        wait_until(page, "player.currentTime > player.duration / 3")
        page.keyboard.press("y")
        expect(page.locator("#last")).to_contain_text(third)
        page.keyboard.press("y")  # No one has heard the next track yet.

        page.goto(f"{address}#examples?tag=other")
        page.get_by_role("button", name="Example:").first.dblclick()
        expect(page.locator("#picked li")).to_have_count(1)
        press(page, "Example:")
        expect(page.locator("#picked li")).to_have_count(0)
        assert len(answers(taught)) == 15

        page.goto(f"{address}#browse?tag=beat")
        press(page, "Remove beat")
        expect(page.locator("#chips li")).to_have_count(0)
        is_paused = page.evaluate("player.paused")
        page.keyboard.type("bp")
        assert page.evaluate("player.paused") != is_paused and page.url.endswith("#browse")


def test_a_tag_is_renamed_merged_and_deleted(page, taught):
    def vocabulary():
        return load_model(taught / "my.smlentf").vocabulary

    with (taught / "my.decisions.csv").open("a") as file:
        file.write("Music/piece-020.flac,baet,yes\n")
    with reviewing(taught) as address:
        opened(page, address, "apply")
        press(page, "Write to")
        expect(page.locator("#outcome")).to_contain_text("Changed")
        go(page, "Tags")
        page.get_by_role("link", name="baet", exact=True).click()
        page.get_by_label("New name").fill("BEAT")
        press(page, "Rename")
        press(page, "Merge them")
        expect(page.locator("#tags-message")).to_contain_text("The model has learned")
        expect(page.locator("#all-tags li")).to_have_count(1)
        assert vocabulary() == ["beat"]

        page.get_by_role("link", name="beat", exact=True).click()
        expect(page.locator("#answer-count")).to_have_text("13 answers")
        page.get_by_label("New name").fill("pulse")
        press(page, "Rename")
        expect(page.locator("#tags-message")).to_contain_text("The model has learned")
        go(page, "Apply")
        press(page, "Write to")
        expect(page.locator("#runs li")).to_have_count(2)
        values = {
            v
            for each in taught.glob("Music/*.flac")
            for v in read_tags(each).fields["grouping"].values
        }
        assert values == {"pulse"} and vocabulary() == ["pulse"]

        page.goto(f"{address}#tag?tag=pulse")
        press(page, "Forget:")
        expect(page.locator("#answer-count")).to_have_text("12 answers")
        press(page, "Delete", exact=True)
        press(page, "Delete the tag")
        expect(page.locator("#tags-message")).to_contain_text("there is none now")
        expect(page.locator("#all-tags")).to_contain_text("no tags yet")
        assert not (taught / "my.smlentf").exists()


def test_a_skip_comes_back_and_undo_outlasts_reopening(page, home):
    write_rows(
        home / "my.decisions.csv", [{"path": "Music/04.flac", "tag": "mine", "answer": "yes"}]
    )
    with reviewing(home) as address:
        opened(page, address, "review")
        asked(page)
        page.keyboard.press("u")  # This is the row that was written by hand.
        expect(page.locator("#question")).to_have_text("Is this “mine”?")
        assert not answers(home)
        page.goto(f"{address}#review?kind=guess&track=0&tag=Dance")
        expect(page.locator("#why")).to_contain_text("Apply writes it unless")
        counts = page.locator("#kinds").inner_text()
        asked(page)
        page.keyboard.press("s")
        expect(page.locator("#last")).to_contain_text("Not now for “Dance”")
        assert page.locator("#kinds").inner_text() == counts
        go(page, "Apply")
        expect(page.locator("#changes")).to_contain_text("genre")
        assert "genre" not in "".join(
            page.locator("#changes tr", has_text="00.flac").all_inner_texts()
        )
        go(page, "Review")
        asked(page)
        press(page, "Undo")
        expect(page.locator("#asked .title")).to_have_text("00")
        assert not answers(home)


def test_reload_back_and_a_second_tab_are_safe(page, taught):
    def held(field):
        return any(read_tags(each).fields[field].values for each in taught.glob("Music/*.flac"))

    with reviewing(taught) as address:
        opened(page, address, "teach")
        press(page, "Go on with beat")
        title = asked(page)
        page.reload()
        assert asked(page) == title
        page.go_back()
        expect(page.locator("#taught")).to_be_visible()

        go(page, "Apply")
        expect(page.locator("#changes")).to_contain_text("grouping")
        other = page.context.new_page()
        other.goto(f"{address}#apply?field=mood")
        expect(other.locator("#changes")).to_contain_text("mood")
        with page.expect_response("**/api/apply*"):
            press(page, "Write to")
        page.reload()
        expect(page.locator("#outcome")).to_contain_text("Changed")
        press(other, "Write to")
        expect(other.locator("#outcome")).to_contain_text("out of date")
        assert held("grouping") and not held("mood")
        press(page, "Undo write")
        expect(page.locator("#runs")).to_contain_text("undone")
        assert not held("grouping")


def test_reasons_fit_the_question_even_after_a_file_is_renamed(page, home):
    # Its genre is the opposite of what it sounds like.
    file = mutagen.File(home / "Music/02.flac")
    file["genre"] = "Still" if file["genre"] == ["Dance"] else "Dance"
    file.save()
    with reviewing(home) as address:
        page.goto(address)
        expect(page.locator("#state")).to_have_text("Your tags are not learned yet")
        go(page, "Tags")
        expect(page.locator("#all-tags")).to_contain_text("Dance")
        go(page, "Review")
        asked(page)
        chances = page.evaluate(
            "api('review_question').then((reply) => reply.question.probability)"
        )
        assert chances < 0.8  # The surest guesses come last.
        press(page, "Looks wrong")
        expect(page.locator("#why")).to_contain_text("sounds unlike")
        title, wrong = asked(page), page.locator("#question").inner_text()[9:-2]
        expect(page.locator("#asked .own", has_text=wrong)).to_be_visible()
        (home / f"Music/{title}.flac").rename(home / "Music/moved.flac")
        (home / "Music/00.flac").rename(home / "Music/gone.flac")
        page.reload()
        expect(page.locator("#asking-message")).to_contain_text("cannot be played")
        assert not page.locator("#reasons").inner_text()
        page.keyboard.press("n")
        expect(page.locator("#last")).to_contain_text(f"No to “{wrong}”")
        go(page, "Apply")
        expect(page.locator("#changes tr", has_text="moved.flac")).to_contain_text(wrong)


def test_a_whole_album_is_answered_and_taken_back_at_once(page, taught):
    with reviewing(taught) as address:
        opened(page, address, "ask?tag=beat&track=31")
        title = asked(page)
        size = int(page.locator("#album-choice").inner_text().split()[2])
        page.keyboard.press("a")
        page.keyboard.press("n")
        expect(page.locator("#last")).to_contain_text(f"and {size - 1} other track")
        assert len(answers(taught)) == 12 + size
        asked(page)
        assert not page.locator("#whole-album").is_checked()
        page.keyboard.press("u")
        expect(page.locator("#asked .title")).to_have_text(title)
        assert len(answers(taught)) == 12


@pytest.fixture
def unheard(untagged, tmp_path):
    """Options for a server whose store is empty, on a library that takes it a while."""
    for seed in range(8):
        write_audio(untagged / f"Music/z{seed}.wav", melody(30, seed=seed), repeat=60)
    shutil.copytree(cache_folder("kernels"), tmp_path / "cache/kernels")
    return {"env": os.environ | {"SMLENTF_CACHE": str(tmp_path / "cache")}}


def test_the_first_analysis_is_counted_usable_and_ended_by_ctrl_c(page, untagged, unheard):
    options = unheard | {"stderr": subprocess.PIPE, "start_new_session": True}
    slowly = "--system", "cortical", "--cores", "2", "--config", "listen_seconds=null"
    with server_of(untagged, "Music", "--model", "m", *slowly, **options) as server:
        page.goto(server.stdout.readline().strip())
        expect(page.locator("#doing")).to_contain_text("of 40")
        expect(page.locator("#summary")).to_contain_text("so far")
        go(page, "Browse")
        expect(page.locator("#matches > li").first).to_be_visible()
        os.killpg(server.pid, signal.SIGINT)
        said = server.communicate(timeout=120)[1]
    assert "Traceback" not in said and "Warning" not in said and server.returncode == 0


def test_waits_and_weak_matches_are_shown(page, home):
    with reviewing(home, model="m") as address:
        opened(page, address, "browse?tag=Dance&tag=Still")
        expect(page.locator("#browse-message")).to_contain_text("chance")
        assert "--" not in page.locator("#browse-message").inner_text()
        held = []
        page.route("**/api/tags*", lambda route: held.append(route))
        go(page, "Tags")
        expect(page.locator("#tags").get_by_role("progressbar")).to_be_visible()
        held[0].continue_()
        expect(page.get_by_role("progressbar")).to_have_count(0)


def test_find_counts_folds_accents_and_ignores_folders(page, taught):
    shutil.copy(taught / "Music/piece-020.flac", taught / "Music/z copy.flac")
    with reviewing(taught) as address:
        opened(page, address, "examples?tag=beat")
        expect(page.locator("#picked li").first).to_contain_text("piece-0")
        for text, said in (
            ("ETE piece", "Showing 12 of 33"),
            ("Music", "No track has those words"),
        ):
            page.get_by_label("Find by title").fill(text)
            expect(page.locator("#found-count")).to_contain_text(said)
        press(page, "Ask me questions")
        titles = []
        for _ in range(20):
            titles.append(asked(page))
            page.keyboard.press("n")
            expect(page.locator("#last")).to_contain_text(titles[-1])
        expect(page.locator("#question")).to_have_text("Nothing is left to ask")
        assert len(set(titles)) == 20
