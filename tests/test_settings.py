import pytest
import yaml

from running import TOP
from smlentf import SmlentfError
from smlentf.fingerprint import dependencies
from smlentf.plan import Plan
from smlentf.settings import PRESETS, defaults, resolve
from smlentf.systems import SYSTEMS, system


def test_the_schema_and_the_defaults_have_the_same_settings():
    assert (
        yaml.safe_load((TOP / "workflow/schemas/config.schema.yaml").read_text())[
            "properties"
        ].keys()
        == defaults().keys()
    )


def test_a_preset_beats_the_defaults_and_the_user_beats_both():
    assert [resolve(each)["folds"] for each in ({"collection": "t.csv"}, {}, {"folds": "3"})] == [
        10,
        5,
        3,
    ]
    assert [resolve({"collection": name})["collection"] for name in PRESETS] == list(PRESETS)


@pytest.mark.parametrize("written", ["10,25", "[10, 25]", ["10", "25"], (10, 25.0)])
def test_a_list_may_be_written_in_any_usual_way(written):
    assert resolve({"dimensions": written})["dimensions"] == [10, 25]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"dimension": 5}, "Unknown setting 'dimension'. Did you mean 'dimensions'"),
        ({"folds": 1, "seed": "x"}, "(?s)Bad setting folds.*Bad setting seed"),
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
    assert any("k = 90, 150 left out" in note for note in plan.review()) and plan.dimensions(
        "mle"
    ) == [10]


def test_a_new_track_moves_no_other_to_another_batch():
    def batches(tracks):
        plan = Plan(resolve({"demo_tracks": tracks, "tracks_per_job": 10}))
        return {
            track.id: name
            for name in plan.batches("modulations", False)
            for track in plan.batch(name)
        }

    assert batches(100).items() < batches(101).items()


@pytest.mark.parametrize("name", SYSTEMS)
def test_no_stage_runs_the_code_of_a_later_one(name):
    chosen, stages = (
        system(name, resolve({})),
        ["features", "embedding", "annotation", "evaluation", "report"],
    )
    for job, step, stage in (
        ("extract", chosen.features, 0),
        ("embed", chosen.embedding, 1),
        ("annotate", chosen.annotator, 2),
    ):
        used = dependencies(f"jobs.{job}", *([step.module] if step else []))
        assert not {module.split(".")[0] for module in used} & set(stages[stage + 1 :])
