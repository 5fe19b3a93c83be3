"""The page's session and its active learner, with no browser and no server."""

import csv
import shutil
from pathlib import Path

import mutagen
import numpy as np
import pytest

from browsing import with_drums, write_answers
from running import read_rows, rows_of, smlentf, write_rows
from smlentf import SmlentfError
from smlentf.audio.sound import open_audio
from smlentf.core.tracks import Track
from smlentf.method.ranking import roc_auc
from smlentf.review import queue, tags
from smlentf.review.applying import Applier
from smlentf.review.browse import browse
from smlentf.review.playlist import Playlist
from smlentf.review.session import ReviewSession
from smlentf.tagfile.content import Mark
from smlentf.tagfile.words import Held
from smlentf.tagging.search.playlists import Limits
from smlentf.tagging.search.search import Query
from smlentf.tagging.writing.left_out import without_words
from smlentf.tagging.writing.planned import Planned
from sounds import write_audio


def session_of(home):
    session = ReviewSession([home / "Music"], home / "my.smlentf", {}, 1)
    session.open()
    return session


def write_all(applier):
    number = applier.plan("grouping")["list"]
    applier.apply(number, version := applier.page(number)["version"])
    return number, version


def test_the_learner_finds_a_tag_from_three_examples(untagged, music):
    truth = np.array(list(with_drums(music).values()))
    _, answers, learner = session_of(untagged).view
    assert learner.question("beat") is None
    answers.give(np.flatnonzero(truth)[::5][:3].tolist(), "beat", "yes")
    learner._rng = np.random.default_rng(0)
    for _ in range(12):
        track, percentile, *_ = learner.question("beat")
        assert 0 < percentile < 1 and track not in answers.on("beat")
        answers.give([track], "beat", "yes" if truth[track] else "no", percentile)
    progress, unasked = learner.progress("beat"), np.delete(np.arange(32), list(answers.on("beat")))
    assert progress.yes + progress.no == 15 and 0.5 < progress.roc_auc <= 1
    assert roc_auc(learner.chances("beat")[unasked, None], truth[unasked, None])[0] > 0.8


def test_a_skipped_track_is_asked_again_later(untagged):
    _, answers, learner = session_of(untagged).view
    answers.give([0], "beat", "yes")
    answers.give([skipped := learner.question("beat").track], "beat", "skip")
    order = []
    while question := learner.question("beat"):
        order.append(question.track)
        answers.give([question.track], "beat", "no")
    assert len(order) == 31 and order.index(skipped) >= 20


def test_another_encoding_of_an_answered_track_is_not_asked(untagged):
    with open_audio(untagged / "Music/piece-000.flac") as audio:
        write_audio(untagged / "Music/z.wav", audio.read(0, audio.samples) * audio.level * 0.9)
    snapshot, answers, learner = session_of(untagged).view
    answers.give([0], "beat", "yes")
    assert snapshot.library.recordings[0] != snapshot.library.recordings[32]
    assert learner.chances("beat")[1:].argmax() == 31 and learner.question("beat").track != 32


def test_the_same_answer_twice_is_saved_once(untagged):
    _, answers, _ = session_of(untagged).view
    for answer in ("yes", "yes", "no"):
        answers.give([3], "beat", answer)
    assert [row["answer"] for row in read_rows(untagged / "my.decisions.csv")] == ["yes", "no"]
    with pytest.raises(SmlentfError, match="changed since"):
        answers.take_back(3, "beat", "yes")
    answers.take_back(3, "BEAT", "no")
    assert answers.on("beat")[3].answer == "yes"


def test_the_model_is_up_to_date_only_while_it_has_read_every_answer(untagged, music):
    write_answers(untagged, music)
    session = session_of(untagged)
    assert not session.is_up_to_date and session.update_model() == "" and session.is_up_to_date
    session.view.answers.give([20], "beat", "skip")
    assert session.is_up_to_date
    session.view.answers.give([20], "beat", "yes")
    assert not session.is_up_to_date
    assert browse(session, Query(["beat"]), "piece-020", Limits(5)) == ({20: 1}, 1)


def test_guesses_are_reviewed_by_doubt_and_by_album(home):
    session = session_of(home)
    session.update_model(with_suggestions=True)
    session.make_queue()
    alone = [each for each in session.queue if each.kind == "guess"]
    chances = [max(each.probability, 0.5) for each in alone]
    assert len(alone) > 8 and chances == sorted(chances)
    for path in (home / "Music").iterdir():
        file = mutagen.File(path)
        file["album"] = "One album"
        file.save()
    session.read_again()
    session.make_queue()
    shared = [each for each in session.queue if each.kind == "guess"]
    worth = [
        sum(other.tag == e.tag for other in shared) * (p := max(e.probability, 0.5)) * (1 - p)
        for e in shared
    ]
    assert worth == sorted(worth, reverse=True) and shared != alone
    session.view.answers.give([shared[0].track], shared[0].tag, "skip")
    session.view.answers.give([shared[1].track], shared[1].tag, "no")
    assert queue.still_open(shared, session.view.snapshot.library) == [*shared[2:], shared[0]]


def test_renaming_back_and_merging_lose_no_tag(untagged):
    for number, tag in ((0, "dinner"), (1, "dinner"), (2, "gym")):
        file = mutagen.File(untagged / f"Music/piece-{number:03}.flac")
        file["grouping"] = tag
        file.save()
    session = session_of(untagged)
    session.view.answers.give([3], "wow", "yes")
    session.view.answers.give([2], "wow", "no")
    for old, new in (("dinner", "supper"), ("supper", "dinner"), ("wow", "gym")):
        tags.rename(session, old, new)
    held = [set(track.tags) for track in session.view.snapshot.library.tracks[:5]]
    assert held == [{"dinner"}, {"dinner"}, {"gym"}, {"gym"}, set()]
    assert [each.tag for each in tags.summaries(session)] == ["dinner", "gym"]


def test_another_librarys_model_and_writes_are_not_taken_for_this_ones(home, tmp_path):
    def opened(folder):
        session = ReviewSession([folder], None, {}, 1)
        session.open()
        return session

    first = opened(home / "Music")
    applier = Applier(first)
    (other := tmp_path / "Other").mkdir()
    for path in sorted((home / "Music").iterdir())[:8]:
        shutil.copy(path, other)
    write_all(applier)
    assert len(applier.earlier_writes()) == 1 and opened(home / "Music").is_up_to_date
    assert (
        len(opened(other).model.header.tracks) == 6 and not Applier(opened(other)).earlier_writes()
    )
    (home / "Music").rename(home / "Moved")
    assert Applier(opened(home / "Moved")).earlier_writes()
    assert not Applier(opened(other)).earlier_writes()  # Its copies were never written to.


def test_a_genre_can_be_merged_but_not_moved_to_another_field(home):
    file = mutagen.File(home / "Music/01.flac")
    file["genre"] = "Dnace"
    file.save()
    session = session_of(home)
    with pytest.raises(SmlentfError, match="only be merged"):
        tags.rename(session, "Dnace", "Disco")
    assert tags.rename(session, "dnace", "dance").files == 1
    session.update_model()
    applier = Applier(session)
    number, version = write_all(applier)
    assert mutagen.File(home / "Music/01.flac")["genre"] == ["Dance"]
    assert "Dnace" not in [each.tag for each in tags.summaries(session)]
    with pytest.raises(SmlentfError, match="out of date"):
        applier.apply(number, version)


def test_a_tag_of_a_tables_own_column_is_not_renamed_into_another(music, tmp_path):
    rows = [{"path": row["path"], "genre": "a", "feel": "warm"} for row in rows_of(music)]
    table, given = write_rows(tmp_path / "t.csv", rows), {"tag_columns": "genre,feel"}
    (session := ReviewSession([table], tmp_path / "m", given, 1)).open()
    with pytest.raises(SmlentfError, match="in the field feel"):
        tags.rename(session, "warm", "cosy")


def test_a_saved_playlist_follows_a_track_that_has_moved(untagged):
    playlist = Playlist(session_of(untagged))
    playlist.add([3, 1])
    playlist.save(playlist.file_for("mine"))
    saved = playlist.draft.items
    (untagged / "Music/piece-003.flac").rename(untagged / "Music/moved.flac")
    (playlist := Playlist(session_of(untagged))).clear()
    assert playlist.open("mine.m3u8") == [] and playlist.draft.items == saved


def held(*words):
    """Return a field, in which a word with a question mark is a guess."""
    guesses = tuple(word[:-1] for word in words if word.endswith("?"))
    return Held(tuple(word.rstrip("?") for word in words), Mark(guesses))


@pytest.mark.parametrize(
    ("before", "corrected", "after", "word", "left"),
    [
        ("", "", "calm? sad?", "sad", "calm?"),
        ("", "", "calm?", "calm", ""),
        ("pop?", "pop?", "rock?", "rock", "pop?"),
        ("pop?", "pop?", "rock?", "pop", "pop?"),
        ("pop", "rock", "rock", "rock", "pop"),
        ("pop", "rock", "rock", "pop", "pop"),
        ("pop?", "", "rock?", "rock", ""),
        ("calm?", "calm?", "calm? sad?", "calm", "calm? sad?"),
    ],
)
def test_a_word_that_is_left_out_is_neither_added_nor_removed(before, corrected, after, word, left):
    planned = Planned(
        Track("t"), *({"f": held(*each.split())} for each in (before, corrected, after))
    )
    found, wanted = without_words(planned, {word}).after["f"], held(*left.split())
    assert (found.words, found.guesses) == (wanted.words, wanted.guesses)


def test_a_list_is_not_written_once_another_tab_has_changed_what_is_left_out(home):
    session = session_of(home)
    session.update_model()
    applier = Applier(session)
    seen = applier.page(number := applier.plan(None)["list"])
    first = applier.first_page(None)
    assert applier.page(first)["albums"] == seen["albums"]
    with pytest.raises(SmlentfError, match="out of date"):
        applier.apply(first, seen["version"])  # It may be only the start of the list.
    applier.leave_out(number, "word", "DANCE", True)
    with pytest.raises(SmlentfError, match="out of date"):
        applier.apply(number, seen["version"])


def test_undoing_a_merge_keeps_later_answers_and_waits_for_later_merges(untagged):
    session = session_of(untagged)
    answers = session.view.answers
    for track, tag, answer in ((0, "a", "yes"), (1, "a", "no"), (2, "b", "yes"), (3, "c", "yes")):
        answers.give([track], tag, answer)
    first, second = (tags.rename(session, *pair).edit for pair in ("ab", "bc"))
    answers.give([1], "a", "yes")
    with pytest.raises(SmlentfError, match="later change to “b” first"):
        answers.undo_renaming(first)
    for number in (second, first):
        answers.undo_renaming(number)
    found = {tag: {at: each.answer for at, each in answers.on(tag).items()} for tag in "abc"}
    assert found == {"a": {0: "yes", 1: "yes"}, "b": {2: "yes"}, "c": {3: "yes"}}


@pytest.mark.parametrize("model", [["--model", "my.smlentf"], []])
def test_a_command_leaves_out_what_was_unticked_on_the_page(home, model):
    def guesses():
        write = "tag", "Music", *model, "--write", "--dry-run", "--format", "csv"
        rows = csv.DictReader(smlentf(*write, cwd=home).stdout.splitlines())
        return {(Path(row["path"]).name, row["after"]) for row in rows}

    session = ReviewSession([home / "Music"], home / "my.smlentf" if model else None, {}, 1)
    session.open()
    session.update_model()
    applier, before = Applier(session), guesses()
    page = applier.page(number := applier.plan(None)["list"])
    track = page["albums"][0]["tracks"][0]
    applier.leave_out(number, "track", track["track"], True)
    left = {each for each in before if each[0] != Path(track["path"]).name}
    assert guesses() == left < before
    applier.leave_out(number, "word", word := min(left)[1], True)
    assert guesses() and word not in {after for _, after in guesses()}


def test_undoing_a_written_merge_puts_an_answer_back_into_its_own_field(home):
    for name in ("01", "02"):
        file = mutagen.File(home / f"Music/{name}.flac")
        file["genre"] = "Disco"
        file.save()
    session = session_of(home)
    session.view.answers.give([0], "Disco", "yes")
    merge = tags.rename(session, "Disco", "Dance").edit
    session.update_model()
    write_all(Applier(session))
    session.view.answers.undo_renaming(merge)
    write_all(Applier(session))
    for name in ("00", "01", "02"):
        file = mutagen.File(home / f"Music/{name}.flac")
        assert file["genre"] == ["Disco"] and "grouping" not in file
