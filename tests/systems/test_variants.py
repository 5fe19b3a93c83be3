"""Variants, sweeps, fusion and repeats."""

import json

import numpy as np
import pandas as pd
import pytest

from running import SMALL, TOP, read_rows, rows_of, smlentf, write_rows
from smlentf import SmlentfError, load_model
from smlentf.core.arrays import Labels
from smlentf.experiment.report import figures
from smlentf.experiment.results import Results
from smlentf.method.annotation.similarity import fit_space, place
from smlentf.method.embedding.mle import Mle
from smlentf.pipeline.plan import Plan
from smlentf.systems.configure import read_file, resolve

VARIANTS = {
    "linear": {"system": "pca", "hair_cell": False},
    "way": {"system": "pca", "ranking": ["likely", "distinctive"]},
    "fused": {"system": "cortical", "features": ["cortical", "hints"]},
}


def plan_of(**variants):
    return Plan(resolve({"variants": variants}))


def test_variants_share_what_they_have_in_common():
    plan = plan_of(
        pinv={"system": "smlentf", "projection": "pinv"},
        same={"system": "smlentf", "lambda": 0.5},
        beta={"system": "smlentf", "beta": 2},
        linear={"system": "smlentf", "hair_cell": False},
        both={"system": "linear", "projection": "pinv"},
    )
    embedding = {name: plan.embedding_name(plan.systems[name]) for name in [*plan.bases, "smlentf"]}
    assert embedding["pinv"] == embedding["same"] == embedding["smlentf"]
    assert embedding["both"] == embedding["linear"] and len(set(embedding.values())) == 3
    assert sum("modulations" in name for name in plan.feature_tables) == len(plan.graphs) == 2
    assert plan.systems["both"].values()["hair_cell"] is False


def test_lists_make_a_grid_and_a_list_setting_takes_a_list_of_lists():
    plan = plan_of(
        grid={"system": "smlentf", "lambda": [0, 5], "beta": [1, 2]},
        slow={"system": "smlentf", "rates": [2, 4]},
        speeds={"system": "smlentf", "rates": [[2, 4], [8, 16]]},
    )
    points = {sweep.file: list(sweep.points) for sweep in plan.sweeps}
    assert points == {
        "sweeps/grid": ["grid@0@1", "grid@0@2", "grid@5@1", "grid@5@2"],
        "sweeps/speeds": ["speeds@2-4", "speeds@8-16"],
    }
    assert plan.systems["slow"].features == plan.systems["speeds@2-4"].features


@pytest.mark.parametrize(
    ("variants", "message"),
    [
        ({"v": {"system": "smlentf", "haircell": False}}, "variant v.*mean 'hair_cell'"),
        ({"v": {"hair_cell": False}}, "Name the one system"),
        ({"v": {"system": "smlentff"}}, "mean 'smlentf'"),
        ({"v": {"system": "smlentf", "lambda": -1}}, "variant v.*lambda"),
        ({"v": {"system": "smlentf", "folds": 3}}, "same for every system"),
        ({"v": {"system": "w"}, "w": {"system": "v"}}, "changes itself"),
        ({"frequent": {"system": "smlentf"}}, "is taken"),
        ({"../v": {"system": "smlentf"}}, "used for files"),
        ({"v": {"system": "cortical", "features": ["cortical", "clap"]}}, "features 'clap'"),
        ({"v": {"system": "cba", "features": ["cortical"]}}, "cannot read other features"),
    ],
)
def test_a_bad_variant_is_named(variants, message):
    with pytest.raises(SmlentfError, match=message):
        plan_of(**variants).review()


def test_a_change_that_its_system_does_not_use_gets_a_warning():
    notes = plan_of(v={"system": "cortical", "lambda": 3}).review()
    assert any("sets lambda, which cortical does not use" in note for note in notes)


def test_the_settings_of_the_results_page_make_a_plan():
    plan = Plan(resolve({**read_file(TOP / "docs/results.yaml"), "demo_tracks": 300}))
    assert not [note for note in plan.review() if "variant" in note]
    assert {"no-hair-cell", "wang", "exponent@1"} <= plan.bases.keys() and len(plan.folds) == 15


def test_each_fused_set_counts_alike_however_many_views_it_has():
    random = np.random.default_rng(0)
    views = {name: random.normal(size=(50, 4)) for name in ("a.1", "a.2", "a.3", "b.1")}
    spread = place(fit_space(views), views).var(axis=0)
    assert spread[:12].sum() == pytest.approx(spread[12:].sum(), rel=1e-4)


def test_mle_takes_more_directions_only_when_the_tags_lie_in_them():
    random = np.random.default_rng(0)
    tags = np.eye(4, dtype=bool)[random.integers(4, size=160)]
    labels = Labels(tags, tags.astype(np.float32), np.arange(160))
    noise = random.normal(size=(160, 8))
    weak = np.hstack([10 * noise, tags + 0.05 * random.normal(size=tags.shape)])
    strong = np.hstack([noise, 10 * tags + 0.05 * random.normal(size=tags.shape)])
    assert Mle(0, 0.5, "auto")._chosen_directions(weak, labels, [4])[0][0] == 12
    assert Mle(0, 0.5, "auto")._chosen_directions(strong, labels, [4])[0][0] < 12


@pytest.fixture(scope="module")
def workbench(once, music):
    def make(folder):
        rows = rows_of(music)
        hints = [
            {"path": row["path"], **{tag: int(tag in row["tags"]) for tag in ("drums", "minor")}}
            for row in rows
        ]
        settings = {
            "precomputed": {"hints": str(write_rows(folder / "hints.csv", hints))},
            "variants": VARIANTS,
            "systems": ["pca", "linear", "way", "cortical", "fused"],
            "repeats": 2,
            "model_system": "fused",
            "collection_name": "Our bench",
            "figure_precision": "precision_present",
        }
        (folder / "bench.yaml").write_text(json.dumps(settings))
        config = "--configfile", folder / "bench.yaml", "--config", *SMALL
        table = write_rows(folder / "t.csv", rows)
        done = smlentf("run", table, "--out", folder / "r", *config, "--", "all", "model")
        (folder / "printed.txt").write_text(done.stdout + done.stderr)

    return once("workbench", make)


def test_a_variant_in_a_repeat_is_the_plain_run_with_its_settings_and_seed(workbench, tmp_path):
    config = "--config", *SMALL, "systems=pca", "hair_cell=false", "seed=1"
    scores = tmp_path / "r/scores/pca/fold1.parquet"
    smlentf("run", workbench / "t.csv", "--out", tmp_path / "r", *config, "--", scores)
    plain = pd.read_parquet(scores)
    variant, base = (
        pd.read_parquet(workbench / f"r/scores/{name}/fold3.parquet") for name in ("linear", "pca")
    )
    assert plain.equals(variant) and not plain.equals(base)


def test_one_table_has_each_variant_against_its_base(workbench):
    table = pd.read_csv(workbench / "r/variants.csv").set_index(["system", "metric"])
    area = pd.read_csv(workbench / "r/summary.csv").set_index("system").roc_auc
    row = table.loc["fused", "roc_auc"]
    assert row.difference == pytest.approx(area["fused"] - area["cortical"], abs=1e-5)
    assert row.against == "cortical" and row.low < row.difference < row.high
    by_tag = pd.read_csv(workbench / "r/tags.csv").set_index(["tag", "system"]).roc_auc
    assert by_tag["minor", "fused"] > by_tag["minor", "cortical"] and len(table) == 4 * 7
    assert "Our bench" in (workbench / "r/variants.tex").read_text()
    assert "2 repeats of 2 folds" in (workbench / "r/table1.md").read_text()
    swept = read_rows(workbench / "r/sweeps/way.csv")
    assert [row["ranking"] for row in swept] == ["likely", "distinctive"]


def test_a_run_prints_its_stages_and_its_verdict_and_little_else(workbench):
    printed = (workbench / "printed.txt").read_text()
    assert len(printed.splitlines()) < 30 and "Annotation: done, 28 jobs" in printed
    assert (workbench / "r/verdict.txt").read_text() in printed and "too few to tell" in printed
    assert printed.rstrip().endswith(str(workbench / "r/report.html"))


def test_costs_add_up_the_jobs_that_a_system_needs(workbench):
    costs = pd.read_csv(workbench / "r/costs.csv").set_index("system")
    jobs = [
        *workbench.glob("r/benchmarks/annotate/cortical/*"),
        *workbench.glob("r/benchmarks/extract/cortical/*"),
    ]
    seconds = sum(pd.read_csv(path, sep="\t").s[0] for path in jobs)
    assert costs.total_seconds["cortical"] == pytest.approx(seconds, abs=0.01)
    assert costs.jobs["fused"] == costs.jobs["cortical"] + 1 == len(jobs) + 1
    assert costs.embedding_seconds["pca"] == costs.embedding_seconds["way@likely"] > 0


def test_figure_1_names_its_convention_and_has_level_lines(workbench):
    assert {"precision_present", "f1_present"} < set(pd.read_csv(workbench / "r/figure1.csv"))
    results = Results.load(workbench / "r")
    panel = figures.figure1(results, "precision_present", ["cortical"])[0].axes[0]
    assert "present in the test fold" in panel.get_title()
    assert {line.get_label(): line.get_marker() for line in panel.lines}["Cortical"] == ""
    assert str(workbench) not in (workbench / "r/report.html").read_text()


def test_a_fused_model_tags_as_it_was_trained_and_asks_for_its_table(workbench, music, tmp_path):
    model, config = tmp_path / "m.smlentf", ("--configfile", workbench / "bench.yaml")
    table = workbench / "t.csv"
    smlentf("train", table, "--model", model, "--system", "fused", *config, "--config", *SMALL)
    assert model.read_bytes() == (workbench / "r/model.smlentf").read_bytes()
    assert load_model(model).system.feature_names == ["cortical", "hints"]
    tag = "tag", music, "--model", model, "--format", "csv", "--top", "all"
    assert "precomputed=hints=FILE" in smlentf(*tag, status=1).stderr
    named, lone = (
        smlentf(*tag, "--config", f"precomputed={name}{workbench / 'hints.csv'}").stdout
        for name in ("hints=", "")
    )
    assert named == lone and named.count(",drums,") == 32


def test_a_variant_or_a_table_may_take_a_systems_name():
    variants = {"mle": {"system": "mle", "beta": 2}, "pca": {"system": "ntf", "seed": [1, 2]}}
    given = {"variants": variants, "precomputed": {"cortical": "e.csv"}}
    systems = Plan(resolve({**given, "systems": "mle,pca,cortical"})).systems
    assert (systems["mle"].recipe, systems["mle"].settings.beta) == ("mle", 2)
    assert systems["pca@2"].recipe == "ntf" and not systems["cortical"].needs_audio
    with pytest.raises(SmlentfError, match="hybrid reads the built-in features cortical"):
        Plan(resolve({**given, "systems": "hybrid"}))
