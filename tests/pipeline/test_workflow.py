import shutil

import numpy as np
import pandas as pd
import pytest

from running import SMALL, jobs, read_rows, rows_of, smlentf, snakemake, write_rows
from smlentf import extract_features, train
from smlentf.experiment.scores import FoldScores
from smlentf.method.ranking import roc_auc
from sounds import write_audio


def test_a_run_writes_what_the_contract_names(finished):
    tables = [f"table{n}.{suffix}" for n in (1, 2) for suffix in ("csv", "md", "tex")]
    figures = [
        f"{name}.{suffix}"
        for name in ("figure1", "rare_tags", "reliability", "lambda_sweep")
        for suffix in ("pdf", "png", "csv")
    ]
    assert all(
        (finished / name).stat().st_size > 100
        for name in [*tables, *figures, "report.html", "tags.csv", "comparisons.csv"]
    )
    summary = pd.read_csv(finished / "summary.csv")
    metrics = [
        "precision",
        "precision_predicted",
        "recall",
        "f1",
        "roc_auc",
        "average_precision",
        "track_precision",
        "precision_present",
        "f1_predicted",
        "f1_present",
        "precision_at_10",
        "average_precision_pooled",
    ]
    assert list(summary) == [
        "system",
        "k",
        *(name + end for name in metrics for end in ("", "_se")),
    ]
    area = summary.set_index("system").roc_auc
    assert area["frequent"] == 0.5 and area["upper-bound"] == 1 and area["cortical"] > 0.65
    assert list(pd.read_csv(finished / "lambda_sweep.csv")["lambda"]) == [0.5, 5]


def test_the_workflows_model_is_the_one_that_train_writes(finished, model_file):
    assert (finished / "model.smlentf").read_bytes() == model_file.read_bytes()


@pytest.mark.parametrize("system", ["smlentf", "cortical"])
def test_a_model_of_a_folds_training_tracks_gives_that_folds_scores(
    finished, music, tmp_path, system
):
    fold = FoldScores.load(finished / f"scores/{system}/fold1.parquet")
    table = write_rows(
        tmp_path / "t.csv", [row for row in rows_of(music) if row["track"] not in fold.tracks]
    )
    model = train(table, system=system, **dict(pair.split("=") for pair in SMALL))
    (scores,) = fold.by_k.values()
    for track, expected in zip(fold.tracks, scores.score):
        found = {
            tag.name: tag.score
            for tag in model.tag(music / track, top="all", ranking="distinctive")
        }
        np.testing.assert_allclose(
            [found.get(tag, -np.inf) for tag in fold.vocabulary], expected, atol=1e-6
        )


def test_test_tags_row_order_cores_and_batches_change_no_prediction(finished, music, tmp_path):
    folds = pd.read_parquet(finished / "work/dataset.parquet").set_index("track").fold
    rows = [
        {**row, "tags": "aardvark; flute" if folds[row["track"]] == 0 else row["tags"]}
        for row in rows_of(music)
    ]
    systems = ["smlentf", "mle", "cortical", "random", "frequent"]
    config = *SMALL, "tracks_per_job=16", f"systems={','.join(systems)}"
    targets = [f"scores/{system}/fold0.parquet" for system in systems]
    smlentf(
        "run",
        write_rows(tmp_path / "t.csv", rows[::-1]),
        "--out",
        tmp_path / "r",
        "--cores",
        1,
        "--config",
        *config,
        "--",
        *targets,
    )
    for target in targets:
        before, after = (
            pd.read_parquet(folder / target).astype({"tag": str, "track": str})
            for folder in (finished, tmp_path / "r")
        )
        both = before.merge(after, on=["k", "track", "tag"])
        assert (both.truth_x != both.truth_y).any() and len(both) > 0.9 * len(before)
        np.testing.assert_array_equal(both.score_x, both.score_y)


def test_precomputed_features_need_no_audio_and_join_by_name(music, tmp_path):
    rows = read_rows(music / "tracks.csv")
    vectors = [
        {
            "path": row["path"],
            **{
                f"e{n}": int(tag in row["tags"])
                for n, tag in enumerate(["flute", "drums", "minor", "bass", "slow"])
            },
        }
        for row in rows[::-1]
    ]
    config = *SMALL, "systems=precomputed", f"precomputed={write_rows(tmp_path / 'e.csv', vectors)}"
    smlentf(
        "run", write_rows(tmp_path / "t.csv", rows), "--out", tmp_path / "r", "--config", *config
    )
    assert (
        pd.read_csv(tmp_path / "r/tags.csv")
        .set_index(["system", "tag"])
        .roc_auc["precomputed", "drums"]
        > 0.9
    )


AWKWARD = ["a b, c", 'it\'s "so"', "$HOME `x`", "{x}", "-dash", "音楽 é", "n" * 246, "a:b#c%20"]


def test_awkward_names_and_bad_tracks(music, tmp_path):
    folder = tmp_path / "my $music {x}: #1"
    folder.mkdir()
    rows = read_rows(music / "tracks.csv")[::4]
    for row, name in zip(rows, AWKWARD):
        shutil.copy(music / row["path"], folder / f"{name}.wav")
        row["path"] = f"{name}.wav"
    (folder / "text.mp3").write_text("hello")
    write_audio(folder / "silent.wav", np.zeros(64_000))
    bad = {"gone.mp3": "is missing", "silent.wav": "is silent", "text.mp3": "cannot be decoded"}
    table = write_rows(
        folder / "t.csv", rows + [{"path": name, "artist": "", "tags": "flute"} for name in bad]
    )
    run = "run", table, "--out", folder / "out", "--config", *SMALL, "systems=pca", "dimensions=2"

    last_words = smlentf(*run, status=1).stderr.rpartition("Error: ")[2]
    assert (
        all(f"{name}: {cause}" in last_words for name, cause in bad.items())
        and not (folder / "out/summary.csv").exists()
    )
    again = jobs(smlentf(*run, "skip_bad_tracks=true", "--verbose"))
    assert "extract" not in again and "embed" in again
    assert [row["track"] for row in read_rows(folder / "out/left_out.csv")] == list(bad)
    assert all(name in (folder / "out/report.html").read_text() for name in bad)
    stored = (
        pd.read_parquet(folder / "out/features/modulations.parquet").set_index("track").modulations
    )
    for name in AWKWARD:
        np.testing.assert_array_equal(
            stored[f"{name}.wav"],
            extract_features(folder / f"{name}.wav", kind="modulations")["modulations"].ravel(),
        )


def test_every_track_is_tested_when_a_copy_joins_the_only_two_artists(music, tmp_path):
    rows = [{**row, "artist": "ab"[at % 2]} for at, row in enumerate(rows_of(music))]
    rows[1]["path"] = shutil.copy(rows[0]["path"], tmp_path)
    table = write_rows(tmp_path / "t.csv", rows)
    smlentf("run", table, "--out", tmp_path / "r", "--config", "systems=frequent")
    folds = [pd.read_parquet(path) for path in tmp_path.glob("r/scores/frequent/*.parquet")]
    assert pd.concat(folds).track.nunique() == 32
    assert f"over {len(folds)} folds" in (tmp_path / "r/table1.md").read_text()


def test_the_demo_is_rendered_by_a_rule_called_synthetic_and_learned_by_every_system(tmp_path):
    systems = "systems=smlentf,mle,cba,mixhier,autotag,mfcc"
    sizes = "demo_tracks=128", "tracks_per_job=64", "dimensions=20", "mle_directions=25"
    config = "results=r", *SMALL, *sizes, systems, "codebook_size=20", "boosting_rounds=50"
    assert jobs(snakemake("--config", *config, cwd=tmp_path))["render_demo"] == 1
    assert all(
        "synthetic" in (tmp_path / "r" / name).read_text() for name in ("table1.md", "report.html")
    )
    # The bar is what the same scores reach when each fold's tracks are shuffled.
    random = np.random.default_rng(0)
    area = pd.read_csv(tmp_path / "r/summary.csv").set_index("system").roc_auc.drop("frequent")
    for system, found in area.items():
        folds = [FoldScores.load(path) for path in sorted(tmp_path.glob(f"r/scores/{system}/*"))]
        scored = [(next(iter(fold.by_k.values())).score, fold.truth) for fold in folds]
        by_chance = [
            np.mean([np.nanmean(roc_auc(random.permutation(one), truth)) for one, truth in scored])
            for _ in range(200)
        ]
        assert found > max(by_chance) + 0.02, system


def test_a_misspelt_setting_stops_bare_snakemake_before_any_work(tmp_path):
    assert "Did you mean 'folds'" in snakemake("--config", "fold=3", cwd=tmp_path, status=1).stderr
    assert not (tmp_path / "results").exists()


def test_snakemakes_linter_is_content():
    assert "good condition" in snakemake("--lint").stderr
