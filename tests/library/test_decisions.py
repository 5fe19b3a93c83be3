"""A person's answers, and all that reads them. The music is synthetic."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import mutagen
import numpy as np
import pytest
from scipy.special import expit, ndtri
from sklearn.kernel_ridge import KernelRidge

from running import TOP, collection_of, read_rows, rows_of, smlentf, write_rows
from smlentf import SmlentfError, load_model
from smlentf.library import decisions
from smlentf.library.index import audio_hash
from smlentf.method.annotation import teaching
from smlentf.method.annotation.similarity import kernel
from smlentf.tagfile.file import read_tags
from sounds import melody, write_audio


def decide(file, path, tag, answer):
    decisions.change(file, [decisions.Answer(str(path), audio_hash(str(path)), tag, answer)])


def read(file):
    return decisions.read_answers(file, {})


def test_a_version_1_file_still_opens():
    assert [each[2:] for each in read(TOP / "tests/stored/decisions-v1.csv")] == [
        ("=été, calm", "yes", None),
        ("=été, calm", "skip", 0.25),
    ]


def test_writers_at_once_lose_nothing_and_keep_a_persons_column(music, tmp_path):
    file, path = tmp_path / "d.csv", music / "piece-000.wav"
    file.write_text(f"Path;Tag;Answer;Why\n{path};old;YES;mine\n")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: decide(file, path, f"@t{n}", "no"), range(24)))
    decisions.change(file, new_tag=lambda each: None if each.tag == "@t3" else each.tag)
    assert {each.tag for each in read(file)} == {"old", *(f"@t{n}" for n in range(24) if n != 3)}
    assert read_rows(file)[0]["Why"] == "mine" and read_rows(file)[1]["tag"].startswith("'@")
    for text, cause in [
        ("path,tags\na,b\n", "not a file of decisions"),
        ("version,path,tag,answer\n2,a,b,no\n", "newer"),
        ("version,path,tag,answer\n1,a,b,no\nTotal,,,1\n", "row 3: is not an answer"),
        ("version,path,tag,answer\n1,a,b,no\n24,Total,,\n", "row 3: is not an answer"),
    ]:
        file.write_text(text)
        with pytest.raises(SmlentfError, match=cause):
            decide(file, path, "x", "yes")
        assert file.read_text() == text


def test_an_answer_outranks_the_source_and_follows_a_moved_file(music, tmp_path):
    rows, file = rows_of(music), tmp_path / "d.csv"
    first, second = (row["path"] for row in rows[:2])
    for path, tag, answer in [
        (first, "Drums", "no"),
        (first, "mine", "yes"),
        (second, "mine", "yes"),
        (second, "mine", "no"),
        (second, "mine", "skip"),
    ]:
        decide(file, path, tag, answer)
    rows[0]["path"] = shutil.copy(first, tmp_path / "moved.wav")
    collection = collection_of(write_rows(tmp_path / "t.csv", rows), decisions=file)
    one, two, three = collection.tracks[:3]
    assert "drums" in rows[0]["tags"] and "drums" not in one.tags and "mine" in one.tags
    assert "mine" not in two.tags
    assert [each.is_unknown("mine", collection.field_of("mine")) for each in (two, three)] == [
        False,
        True,
    ]


def test_train_tag_search_and_fill_read_the_answers_beside_the_model(music, tmp_path):
    rows, model = rows_of(music), tmp_path / "my.smlentf"
    for row in rows[:16]:
        decide(
            tmp_path / "my.decisions.csv",
            row["path"],
            "beat",
            "yes" if "drums" in row["tags"] else "no",
        )
    quiet = next(row for row in rows[16:] if "drums" not in row["tags"])
    decide(tmp_path / "my.decisions.csv", quiet["path"], "beat", "yes")
    assert "17 answer(s)" in smlentf("train", music, "--model", model, "--config", "folds=2").stderr
    assert load_model(model).vocabulary == ["beat"]
    asked = "--model", model, "--format", "json"
    tagged = {
        each["path"]: each["tags"] for each in json.loads(smlentf("tag", music, *asked).stdout)
    }
    assert tagged[quiet["path"]][0]["score"] == 1 and tagged[rows[1]["path"]] == []
    found = {
        each["path"]: each["score"]
        for each in json.loads(
            smlentf("search", "beat", "--in", music, "--top", "all", *asked).stdout
        )
    }
    assert (found[quiet["path"]], found[rows[1]["path"]]) == (1, 0)
    table = write_rows(
        tmp_path / "t.csv",
        [{"path": row["path"], "tags": ""} for row in (quiet, rows[1], rows[31])],
    )
    smlentf("tag", table, "--model", model, "--top", 1)
    assert [(row["tags"], row["guessed"]) for row in read_rows(tmp_path / "t.tagged.csv")] == [
        ("beat", ""),
        ("", ""),
        ("beat", "beat"),
    ]


def test_only_a_persons_own_answer_changes_what_they_wrote(model_file, tmp_path):
    path, file = write_audio(tmp_path / "a.flac", melody()), tmp_path / "d.csv"
    (audio := mutagen.File(path)).update({"grouping": ["Mine", "Drums"]})
    audio.save()
    decide(file, path, "drums", "no")
    decide(file, path, "new word", "yes")
    for changed in (True, False):
        done = smlentf(
            "tag", path, "--model", model_file, "--write", "--config", f"decisions={file}"
        )
        assert bool(done.stdout) == changed
        grouping = read_tags(path).fields["grouping"]
        assert (grouping.values, grouping.mark.tags) == (["Mine", "new word"], ())
    smlentf("undo")
    assert mutagen.File(path)["grouping"] == ["Mine", "Drums"]


def test_the_quick_learner_is_weighted_kernel_ridge():
    points = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
    gram, rows = kernel(points, points) + 10, np.arange(50)
    plain = KernelRidge(1, kernel="precomputed").fit(gram, rows < 3, np.where(rows < 8, 1, 0.03))
    scores = teaching.Pool(points).fit([0, 1, 2], [3, 4, 5, 6, 7]).scores
    expected = plain.predict(gram)
    np.testing.assert_allclose(scores - scores.mean(), expected - expected.mean(), atol=1e-5)


def test_a_tag_that_chose_its_questions_is_trusted_only_as_far_as_its_answers_show():
    random = np.random.default_rng(0)
    asked_at = np.append(random.uniform(0.9, 1, 300), random.random(100))
    for offset, low, high in [(-3, 0, 0), (-1, 0.1, 0.2)]:
        truth = random.random(400) < expit(offset + (1 + (offset > -2)) * ndtri(asked_at))
        assert low <= teaching.trusted_share(asked_at, truth * 1.0, 0.8) <= high + 0.1 * bool(high)


def test_the_estimate_allows_for_questions_from_the_top():
    random = np.random.default_rng(0)
    asked_at = np.append(random.uniform(0.95, 1, 900), random.random(300))
    for slope, area in [(0, 0.5), (1.5, 0.82)]:
        truth = random.random(1200) < expit(-2 + slope * ndtri(asked_at))
        found = teaching.estimate(asked_at, truth * 1.0, 100_000)
        share = expit(-2 + slope * random.normal(size=100_000)).mean()
        assert found.roc_auc == pytest.approx(area, abs=0.06)
        assert found.share == pytest.approx(share, abs=0.04)
    assert truth.mean() > 2 * share
