"""The review page, for someone who double-clicks, reloads, misspells a name or moves a file."""

import os
import re
import shutil
import signal
import subprocess

import mutagen
import pytest
from playwright.sync_api import expect

from browsing import (
    answers,
    asked,
    go,
    key_of,
    listed,
    opened,
    press,
    reviewing,
    save_as,
    server_of,
    undo_the_write,
    wait_until,
)
from running import write_rows
from smlentf import load_model
from smlentf.core.cache import cache_folder
from smlentf.tagfile.file import read_tags
from sounds import melody, write_audio


def test_messages_are_true_and_stand_beside_their_subject(page, taught):
    (taught / "Music/mine.m3u8").write_text("#EXTM3U\npiece-000.flac\n")
    with reviewing(taught) as address:
        opened(page, address, "browse?tag=beat")
        press(page, "Add all")
        said = page.locator("#playlist-message")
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

        key = key_of(taught / "Music/piece-021.flac")
        (taught / "Music/piece-021.flac").unlink()
        page.goto(f"{address}#ask?tag=beat&track={key}")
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
        expect(page.locator("#announcement")).to_have_text("A double click counts once.")
        page.locator("#no").dblclick()
        expect(page.locator("#last")).to_contain_text(second)
        third = asked(page)
        assert [row["answer"] for row in answers(taught)[12:]] == ["yes", "no"]

        page.locator("#seek").click()
        wait_until(page, "player.currentTime > player.duration / 3")
        page.keyboard.type("yy")  # No one has heard the next track yet.
        expect(page.locator("#announcement")).to_contain_text("not counted")
        expect(page.locator("#last")).to_contain_text(third)
        fourth = asked(page)
        page.keyboard.type("nu")
        expect(page.locator("#last")).to_contain_text(third)
        assert asked(page) == fourth and len(answers(taught)) == 15

        page.goto(f"{address}#examples?tag=other")
        page.get_by_role("button", name="Example:").first.dblclick()
        expect(page.locator("#picked li")).to_have_count(1)
        press(page, "Example:")
        expect(page.locator("#picked li")).to_have_count(0)
        assert len(answers(taught)) == 15

        page.goto(f"{address}#browse?tag=beat")
        press(page, "Remove: beat")
        expect(page.locator("#chips li")).to_have_count(0)
        is_paused = page.evaluate("player.paused")
        page.keyboard.type("bp")
        assert page.evaluate("player.paused") != is_paused and page.url.endswith("#browse")
        page.keyboard.press("y")
        expect(page.locator("#announcement")).to_contain_text("works on the questions")

        page.locator("#matches .cover").last.click()
        wait_until(page, "player.currentTime > 1")
        page.keyboard.press(" ")  # The cover still has the focus.
        assert page.evaluate("player.paused && player.currentTime > 1")
        playing = page.inner_text("#playing-title")
        page.locator("#matches .cover").first.click()
        expect(page.locator("#playing-title")).not_to_have_text(playing)
        wait_until(page, "player.currentTime > 0")
    page.locator("#next").click()
    expect(page.locator("#player-message")).to_contain_text("smlentf does not answer")
    assert page.inner_text("#playing-title") == listed(page)[1]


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
        expect(page.locator("#tags-message")).to_contain_text("is now “pulse”. UndoThe model has")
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
        page.goto(f"{address}#review?kind=guess&track={key_of(home / 'Music/00.flac')}&tag=Dance")
        expect(page.locator("#why")).to_contain_text("Apply writes it into genre as a guess.")
        expect(page.locator("#standing")).to_contain_text("so you can stop after")
        assert not any(map(str.isdigit, page.inner_text("#kinds")))
        asked(page)
        page.keyboard.press("s")
        expect(page.locator("#last")).to_contain_text("Not now for “Dance”")
        assert "add “Dance”" not in page.inner_text("#last")
        assert page.evaluate("standing.firstChild.value") == 1
        go(page, "Apply")
        expect(page.locator("#write")).to_be_visible()
        expect(page.locator("#changes")).to_contain_text("genre")
        assert "Dance" not in "".join(
            page.locator("#changes li li", has_text="00").all_inner_texts()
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
        expect(page.locator("#write")).to_be_visible()
        expect(page.locator("#changes")).to_contain_text("grouping")
        other = page.context.new_page()
        other.goto(f"{address}#apply?field=mood")
        expect(other.locator("#write")).to_be_visible()
        expect(other.locator("#changes")).to_contain_text("mood")
        with page.expect_response("**/api/apply*"):
            press(page, "Write to")
        page.reload()
        expect(page.locator("#outcome")).to_contain_text("Changed")
        press(other, "Write to")
        expect(other.locator("#outcome")).to_contain_text("out of date")
        assert held("grouping") and not held("mood")
        undo_the_write(page)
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
        assert int(re.search(r"(\d+)%", page.inner_text("#why"))[1]) < 80  # The surest come last.
        press(page, "Looks wrong")
        expect(page.locator("#why")).to_contain_text("sounds unlike")
        title, wrong = asked(page), page.locator("#question").inner_text()[9:-2]
        expect(page.locator("#asked .own", has_text=wrong)).to_be_visible()
        reason, question = page.inner_text("#why"), page.url
        page.keyboard.press("s")
        expect(page.locator("#last")).to_contain_text("Not now")
        go(page, "Start")
        expect(page.locator("#state")).to_be_visible()
        page.goto(question)  # It is still a doubt, and has not become a guess.
        expect(page.locator("#why")).to_have_text(reason)
        (home / f"Music/{title}.flac").rename(home / "Music/moved.flac")
        (home / "Music/00.flac").rename(home / "Music/gone.flac")
        page.reload()
        expect(page.locator("#asking-message")).to_contain_text("cannot be played")
        assert not page.locator("#reasons").inner_text()
        asked(page)
        page.keyboard.press("n")
        expect(page.locator("#last")).to_contain_text(f"No to “{wrong}”")
        go(page, "Apply")
        expect(page.locator("#changes li li", has_text="moved").locator("del")).to_have_text(wrong)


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
