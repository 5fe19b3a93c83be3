import re
import sys

import numpy as np
import pytest
import yaml

from running import TOP, command
from smlentf import SmlentfError
from smlentf.core.settings import PRESETS
from smlentf.pipeline.plan import Plan
from smlentf.systems.configure import declared, from_values, read_file, resolve, schema


def test_config_yaml_has_each_settings_default_and_meaning():
    text = (TOP / "config.yaml").read_text()
    found = re.findall(r"\n\n# (?:\[\w+\] )?(.*(?:\n# .*)*)\n(\w+): ", text)
    meanings = {name: comment.replace("\n# ", " ") for comment, name in found}
    assert meanings == {name: each.setting.meaning for name, each in declared().items()}
    assert from_values(yaml.safe_load(text)).values() == from_values({}).values()


def test_the_schema_is_that_of_the_declarations():
    written = yaml.safe_load((TOP / "workflow/schemas/config.schema.yaml").read_text())
    assert written == schema(), "run `make schema`"


def test_given_the_default_differs_from_not_given():
    plain, given = (resolve({"collection": "t.csv", **more}) for more in ({}, {"lambda": "0.5"}))
    assert plain.values() == given.values()
    assert (plain.given, given.given) == (("collection",), ("collection", "lambda"))


def test_a_preset_beats_the_defaults_and_the_user_beats_both():
    assert [resolve(each).folds for each in ({"collection": "t.csv"}, {}, {"folds": "3"})] == [
        10,
        5,
        3,
    ]
    assert [resolve({"collection": name}).collection for name in PRESETS] == list(PRESETS)


@pytest.mark.parametrize(
    "written", ["10,25", "[10, 25]", ["10", "25"], (10, 25.0), np.array([10, 25])]
)
def test_a_list_may_be_written_in_any_usual_way(written):
    assert resolve({"dimensions": written}).dimensions == (10, 25)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"dimension": 5}, "Unknown setting 'dimension'. Did you mean 'dimensions'"),
        ({"folds": 1, "seed": "x"}, "(?s)Bad setting folds.*Bad setting seed"),
        ({"table_columns": "f2"}, "table_columns=f2: give a list.* or roc_auc or "),
        ({"folds": 1}, "folds=1: give a whole number, at least 2, at most 100"),
        ({"lambda": "nan"}, "Bad setting lambda"),
        ({"hair_cell": "perhaps"}, "Bad setting hair_cell"),
        ({"tracks_per_job": "many"}, "Bad setting tracks_per_job"),
        ({"cochlea_high": 250}, "Bad setting cochlea_high"),
        ({"systems": "corticle"}, "Did you mean 'cortical'"),
        ({"systems": "cba+kernel"}, "no such variant"),
        ({"systems": "precomputed"}, "precomputed=FILE"),
        ({"systems": "human"}, "listener's answers"),
        ({"dimensions": 500}, "too large"),
    ],
)
def test_a_bad_setting_is_named(setting, message):
    with pytest.raises(SmlentfError, match=message):
        Plan(resolve(setting)).review()


def test_a_k_that_is_too_large_is_left_out_with_a_warning():
    plan = Plan(resolve({"dimensions": [10, 90, 150]}))
    assert any(note.endswith("tracks: 90, 150.") for note in plan.review()) and plan.dimensions(
        "mle"
    ) == [10]


@pytest.mark.parametrize(("tracks", "per_job"), [(100, 10), (150, "auto"), (3200, "auto")])
def test_a_new_track_changes_few_batches(tracks, per_job):
    def batches(count):
        plan = Plan(resolve({"demo_tracks": count, "tracks_per_job": per_job}))
        return {
            (name, *(track.id for track in tracks))
            for name, tracks in plan.batches["modulations"].items()
        }

    before, after = batches(tracks), batches(tracks + 1)
    assert sum(len(batch) - 1 for batch in after) == tracks + 1
    assert sum(len(batch) - 1 for batch in after - before) <= tracks // 8


def test_paper_yaml_holds_what_config_yaml_marks_as_the_papers_and_the_papers_solvers():
    text = (TOP / "config.yaml").read_text()
    marked = re.findall(r"^# \[paper\].*\n(?:# .*\n)*(\w+): ", text, re.MULTILINE)
    paper, default = resolve(read_file("paper.yaml")), resolve({"collection": "t.csv"})
    assert len(marked) > 5 and paper.pick(*marked) == default.pick(*marked)
    assert paper.pick("solver", "l1_solver") == {
        "solver": "projected-gradient",
        "l1_solver": "cvxpy",
    }


def test_config_yaml_opens_with_the_ten_settings_that_change_most():
    first = (TOP / "config.yaml").read_text().split("# ---- ")[1]
    assert len(names := re.findall(r"^(\w+): ", first, re.MULTILINE)) == 10
    assert {"collection", "systems", "folds", "dimensions"} < set(names)


def test_the_jobs_environment_has_the_pins_of_the_requirements():
    written = (TOP / "envs/smlentf.yaml").read_text()
    assert written == command(sys.executable, TOP / "envs/generate.py").stdout, "run `make envs`"
    encoders = command(sys.executable, TOP / "envs/generate.py", "encoders").stdout
    assert (TOP / "envs/encoders.yaml").read_text() == encoders and "torch==" in encoders
    pins = yaml.safe_load(written)["dependencies"][-1]["pip"]
    assert set(pins) < set((TOP / "envs/requirements.txt").read_text().split())
    assert {"numpy", "llvmlite", "av"} < {pin.partition("==")[0] for pin in pins}
