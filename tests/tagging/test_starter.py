"""The starter words, from the first command on an untagged folder to a word of one's own."""

import json
import shutil

import mutagen
import numpy as np
import pytest

import smlentf as package
from page_client import planned_rows
from running import page_of, read_rows, smlentf, write_rows
from smlentf.core.cache import data_folder
from smlentf.method.annotation import starter, teaching
from smlentf.method.ranking import roc_auc
from smlentf.tagging.model.starter import with_starter

WORDS = {word.name: word for word in starter.WORDS}
THRESHOLDS = dict(zip(WORDS, starter.calibration().thresholds))


@pytest.fixture
def blank(home):
    """A library with no tags at all."""
    for path in (home / "Music").iterdir():
        mutagen.File(path).delete()
    return home


def printed(*arguments, **options):
    return json.loads(smlentf(*arguments, "--format", "json", **options).stdout)


def fields(folder):
    return {path.name: dict(mutagen.File(path)) for path in sorted(folder.glob("*.flac"))}


def test_one_command_tags_an_untagged_folder_and_is_undone(blank):
    before = {path: path.read_bytes() for path in (blank / "Music").iterdir()}
    found = printed("tag", "Music", "--top", "all", cwd=blank)
    smlentf("tag", "Music", "--write", cwd=blank)
    written, count = fields(blank / "Music"), 0
    for each in found:
        sure = [
            (WORDS[tag["tag"]].field, tag["tag"])
            for tag in each["tags"]
            if tag["probability"] >= THRESHOLDS[tag["tag"]] and "unsure" not in each
        ]
        own = written[each["path"].removeprefix("Music/")]
        assert own.get("genre", []) == [tag.title() for home, tag in sure if home == "genre"][:1]
        assert own.get("mood", []) == [tag for home, tag in sure if home == "mood"]
        assert "grouping" not in own
        count += len(own.get("genre", []) + own.get("mood", []))
    assert count > 10
    asked = printed("tag", "Music", "--write", "--dry-run", "--field", "grouping", cwd=blank)
    assert {each["field"] for each in asked} == {"grouping"}
    assert not any(track.tags for track in package.read_tracks(blank / "Music"))  # All are guesses.
    assert "No file is changed" in smlentf("tag", blank / "Music", "--write").stderr
    assert "starter" in smlentf("undo", "--list").stdout
    smlentf("undo")
    assert before == {path: path.read_bytes() for path in before}


def test_search_python_and_timelines_agree_with_tag(blank):
    found = printed("tag", "Music", "--top", "all", cwd=blank)
    calm = {e["path"]: t["probability"] for e in found for t in e["tags"] if t["tag"] == "calm"}
    ranked = printed("search", "Relaxed", "--in", "Music", "--top", "all", cwd=blank)
    assert {each["path"]: each["score"] for each in ranked} == pytest.approx(calm, abs=1e-6)
    best = blank / ranked[0]["path"]
    assert package.search(blank / "Music", "calm", top=1)[0].path == str(best)
    tags = package.starter_model().tag(best, top="all")
    assert {t.name: t.probability for t in tags}["calm"] == pytest.approx(ranked[0]["score"])
    assert printed("tag", best, "--timeline")[0]["windows"][0]["tags"]
    assert printed("search", "calm", "--passages", "--like", best, "--in", "Music", cwd=blank)
    assert (
        "The tags are blues, "
        in smlentf("search", "zither", "--in", blank / "Music", status=1).stderr
    )
    assert "no training tracks" in smlentf("tag", best, "--explain", status=1).stderr


def test_hybrid_measures_likeness_with_no_model(blank):
    like = "search", "--like", "Music/00.flac", "--in", "Music"
    usual, hybrid = (printed(*like, *more, cwd=blank) for more in ((), ("--system", "hybrid")))
    assert len(hybrid) == 20 and hybrid != usual
    assert "cannot compare" in smlentf(*like, "--system", "random", cwd=blank, status=1).stderr


@pytest.mark.parametrize(
    ("tag", "field", "word"),
    [
        ("genre: Rap", "", "hip-hop"),
        ("mood/theme---Relaxing", "", "calm"),
        ("Vocal", "", "vocal"),
        ("Vocal", "genre", None),
        ("polka", "", None),
    ],
)
def test_tags_are_matched_to_words(tag, field, word):
    column = starter.column_of(tag, field)
    assert (None if column is None else starter.WORDS[column].name) == word


def test_evaluate_joins_synonyms_and_names_what_it_cannot_measure(music, tmp_path):
    rows = read_rows(music / "tracks.csv")
    has_drums = np.array(["drums" in row["tags"] for row in rows])
    names = [
        ("Kit", "Percussion")[n % 2] if has else "other words" for n, has in enumerate(has_drums)
    ]
    paths = [music / row["path"] for row in rows]
    table = write_rows(tmp_path / "t.csv", [{"path": p, "tags": n} for p, n in zip(paths, names)])
    done = smlentf("evaluate", table, "--starter", "--format", "json")
    assert "drums stands for Kit, Percussion" in done.stderr and "not measured" in done.stderr
    found = printed("tag", *paths, "--top", "all")
    values = [[t["probability"] for t in each["tags"] if t["tag"] == "drums"] for each in found]
    (drums,) = json.loads(done.stdout)["tags"]
    assert drums["roc_auc"] == pytest.approx(roc_auc(np.array(values), has_drums[:, None])[0])
    smlentf("evaluate", table, "--starter", "--model", "m", status=2)


def test_the_starter_ranks_real_music(real_data, tmp_path):
    rows = read_rows(real_data / "4q/tracks.csv")[::4]
    table = write_rows(
        tmp_path / "t.csv", [r | {"path": real_data / "4q" / r["path"]} for r in rows]
    )
    areas = {
        each["tag"]: each["roc_auc"] for each in printed("evaluate", table, "--starter")["tags"]
    }
    assert min(areas[word] for word in ("jazz", "hip-hop", "aggressive")) > 0.85


def test_answers_overrule_a_prior_where_they_disagree_with_it():
    rng = np.random.default_rng(0)
    points = rng.normal(0, 0.3, (300, 5)).astype(np.float32)
    pool, prior, truth = teaching.Pool(points), points[:, 0] / 0.3, points[:, 1] > 0
    assert np.corrcoef(pool.fit([], [], prior).scores, prior)[0, 1] > 0.999
    yes, no = (np.flatnonzero(truth[:60] == each).tolist() for each in (True, False))
    assert roc_auc(pool.fit(yes, no, prior).scores[60:, None], truth[60:, None])[0] > 0.9


def test_teaching_begins_from_the_starter_and_answers_count_everywhere(blank):
    ranked = [each["path"] for each in printed("search", "calm", "--in", "Music", cwd=blank)]
    with page_of("Music", cwd=blank) as call:
        assert planned_rows(call) and not call("question", tag="unheard of")["canAsk"]
        first = call("question", tag="calm")["question"]
        assert f"Music/{first['title']}.flac" == ranked[0]
        for answer in ("no", "yes", "yes", "yes", "no", "yes"):
            asked = call("question", tag="calm")["question"]
            call(
                "answer",
                tag="calm",
                answer=answer,
                **{k: asked[k] for k in ("track", "percentile")},
            )
        assert call("learn") == {"note": ""}
        on_page = [
            f"Music/{each['title']}.flac" for each in call("browse", tags=["calm"])["tracks"]
        ]
        assert call("browse", tags=["piano"])["tracks"] and call("review_queue") == {"note": ""}
        assert call("review_question")["counts"]["guess"]
        assert "mood" in {row[1] for row in planned_rows(call)}
    assert not list(data_folder().glob("*.smlentf"))
    trained = [each["path"] for each in printed("search", "calm", "--in", "Music", cwd=blank)]
    assert len(set(on_page[:10]) & set(trained[:10])) >= 9
    # The answers follow the music when it is moved, and count with no model named.
    moved = shutil.move(blank / "Music", blank / "Moved")
    again = printed("search", "calm", "--in", moved, "--top", "all")
    assert printed("search", "relaxed", "--in", moved, "--top", "all") == again
    assert again[-1]["score"] == 0 and [each["score"] for each in again[:4]] == [1] * 4


def test_agreeing_answers_leave_a_prior_nearly_as_it_is():
    points = np.random.default_rng(0).normal(0, 0.3, (300, 5)).astype(np.float32)
    prior = 12 * points[:, 0]
    order = np.argsort(-prior).tolist()
    scores = teaching.Pool(points).fit(order[:12], order[-3:], prior).scores
    assert np.abs(scores - prior).max() < 0.2


def test_the_genres_compete_and_enough_words_are_written():
    strengths = np.random.default_rng(0).normal(-2, 2, (50, len(WORDS)))
    assert (
        starter.calibration().probabilities(strengths)[:, starter.IS_GENRE].sum(axis=1) < 1
    ).all()
    written = [WORDS[name].field for name, cut in THRESHOLDS.items() if np.isfinite(cut)]
    assert written.count("genre") >= 8 and written.count("mood") >= 2


def test_a_saved_model_keeps_to_its_own_words_but_can_search_for_the_starters(home):
    smlentf("train", "Music", "--model", "h", cwd=home)
    own, track = package.load_model(home / "h"), home / "Music/00.flac"
    assert own.header.system == "hybrid" and "weights" not in own.header.settings
    assert {each.tag for each in package.guess(home / "Music", model=own)} <= set(own.vocabulary)
    assert printed("search", "calm", "--in", "Music", "--model", "h", cwd=home)
    refused = smlentf("search", "calm", "--in", "Music", "--model", "m", cwd=home, status=1)
    assert "leave out --model" in refused.stderr

    def chances(model):
        return {t.name: t.probability for t in model.tag(track, top="all", known_tags=["Dance"])}

    expected = chances(package.starter_model()) | chances(own)
    assert chances(with_starter(own)) == pytest.approx(expected)
    assert any(tag.because for tag in with_starter(own).tag(track, top="all", explain=True))
    assert with_starter(cortical := package.load_model(home / "m")) is cortical
