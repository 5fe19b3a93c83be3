"""After any change, Snakemake runs just the jobs that depend on it, and says why."""

import os
import re
import shutil
from collections import Counter

import pytest

from running import PLUGIN, TOP, jobs, read_rows, snakemake, with_plug_in, write_rows
from sounds import melody, write_audio

SETTINGS = (
    *("collection=t.csv", "results=r", "folds=2", "dimensions=2,3", "max_sweeps=20"),
    *("systems=smlentf,precomputed,precomputed+nearest", "precomputed=e.csv", "scores=s.csv"),
)
DRAWING = {"draw": 1, "report": 1, "all": 1}
JUDGING = {"evaluate": 1, "costs": 1, **DRAWING}
TRAINING = {"embed": 4, "annotate": 2, **JUDGING}
EVERY_FOLD = {**TRAINING, "dataset": 1, "folds": 1, "graph": 2, "annotate": 8, "import_scores": 1}


class Project:
    def __init__(self, place):
        self.place, self.rows = place, read_rows(place / "t.csv")

    def snakemake(self, *flags, settings=()):
        plug_in = {"PYTHONPATH": str(self.place / "plug-in"), "PYTHONDONTWRITEBYTECODE": "1"}
        arguments = *flags, "--config", *SETTINGS, *settings
        top, environment = self.place / "checkout", os.environ | plug_in
        return snakemake(*arguments, top=top, cwd=self.place, env=environment)

    def planned(self, *settings, flags=()):
        """Return the jobs of a dry run, and the reasons of those that others do not set off."""
        done = self.snakemake("-n", *flags, settings=settings)
        reasons = re.findall(r"^rule (\w+):\n(?: .*\n)*? +reason: (.*)", done.stdout, re.MULTILINE)
        first = {rule: why for rule, why in reasons if "updated by another job" not in why}
        return jobs(done), first

    def append(self, path, text):
        with (self.place / path).open("a") as file:
            file.write(text)


@pytest.fixture(scope="module")
def finished_project(once, music):
    def make(place):
        for name in ("workflow", "profiles", "envs"):
            shutil.copytree(TOP / name, place / "checkout" / name)
        for name in ("Snakefile", "config.yaml"):
            shutil.copy(TOP / name, place / "checkout")
        (place / "plug-in").mkdir()
        with_plug_in(place / "plug-in", (PLUGIN / "smlentf_bands.py").read_text())
        rows = [{**row, "title": "A song"} for row in read_rows(music / "tracks.csv")[::4]]
        for row in rows:
            shutil.copy(music / row["path"], place)
        write_rows(place / "t.csv", rows)
        paths = [row["path"] for row in rows] + ["new.wav"]
        write_rows(place / "e.csv", [{"path": p, "x": n, "y": n % 3} for n, p in enumerate(paths)])
        tags = dict.fromkeys("; ".join(row["tags"] for row in rows).split("; "), 0.5)
        write_rows(place / "s.csv", [{"path": path, **tags} for path in paths])
        assert jobs(Project(place).snakemake())["extract"] == 8

    return once("reruns", make)


@pytest.fixture
def project(finished_project, tmp_path):
    return Project(shutil.copytree(finished_project, tmp_path / "moved", symlinks=True))


@pytest.mark.parametrize(
    ("setting", "expected", "rule", "old", "new"),
    [
        ("tags_per_track=2", JUDGING, "evaluate", "'tags_per_track': 10", "'tags_per_track': 2"),
        ("figure_systems=all", DRAWING, "draw", "'figure_systems': ()", "('all',)"),
        ("lambda=2", TRAINING, "embed", "'lambda': 0.5", "'lambda': 2.0"),
        ("beta=1", {"graph": 2, **TRAINING}, "graph", "'beta': 0.5", "'beta': 1.0"),
        ("neighbours=2", {"annotate": 2, **JUDGING}, "annotate", "urs': 5", "'neighbours': 2"),
    ],
)
def test_a_changed_setting_is_named_with_both_its_values(
    project, setting, expected, rule, old, new
):
    planned, reasons = project.planned(setting)
    assert planned == expected and reasons.keys() - {"report"} == {rule}
    assert re.search(f"before: .*{re.escape(old)}.* now: .*{re.escape(new)}", reasons[rule])


def test_a_new_k_costs_one_embedding_in_each_fold(project):
    assert project.planned("dimensions=1,2,3")[0] == {**TRAINING, "embed": 2}


def test_titles_and_the_order_of_rows_train_nothing_and_a_tag_does(project):
    assert not project.planned()[0]
    project.rows[0]["title"] = "Corrected"
    write_rows(project.place / "t.csv", project.rows[::-1])
    assert project.planned()[0] == {"report": 1, "all": 1}
    project.rows[0]["tags"] = project.rows[1]["tags"] + "; flute"
    write_rows(project.place / "t.csv", project.rows)
    for flags in ((), ("--rerun-triggers", "mtime")):
        planned, reasons = project.planned(flags=flags)
        assert planned == EVERY_FOLD and list(reasons) == ["dataset"]
        assert re.fullmatch(r"Updated input files: \S+/t.csv", reasons["dataset"])


def test_tables_of_embeddings_and_of_scores_are_inputs(project):
    project.append("s.csv", "\n")
    planned, reasons = project.planned()
    assert planned == {"import_scores": 1, **JUDGING} and "/s.csv" in reasons["import_scores"]
    project.append("e.csv", "other.wav,1,2\n")
    os.utime(project.place / "e.csv", (0, 0))  # A replacement may be the older file.
    planned, reasons = project.planned()
    features = {"look_up": 1, "gather": 1, "screen": 1, "annotate": 4}
    assert planned == {"import_scores": 1, **features, **JUDGING} and "e.csv" in reasons["look_up"]


def test_edited_code_reruns_its_stage_unless_touch_accepts_it(project):
    for file, rule, expected in (
        ("checkout/workflow/smlentf/experiment/report/style.py", "draw", DRAWING),
        ("plug-in/mine.py", "annotate", {"annotate": 2, **JUDGING}),
        (
            "checkout/workflow/smlentf/method/embedding/coordinate.py",
            "embed",
            {**TRAINING, "annotate": 4},
        ),
    ):
        project.append(file, "# edited\n")
        planned, reasons = project.planned()
        assert planned == expected and re.search("before: 'code .* now: 'code ", reasons[rule])
    project.snakemake("--touch")
    assert not project.planned()[0]


def test_results_with_no_record_are_not_taken_for_current(project):
    shutil.rmtree(project.place / "r/.snakemake")
    planned, _ = project.planned("lambda=2")
    assert Counter(EVERY_FOLD) <= planned and planned["extract"] == 8


def test_after_many_changes_the_results_are_those_of_a_fresh_folder(project):
    first = project.rows[0]
    write_audio(project.place / first["path"], melody())
    os.utime(project.place / first["path"], (0, 0))
    done = project.snakemake("-n")
    assert jobs(done) == {"extract": 1, "gather": 1, "screen": 1, **EVERY_FOLD}
    assert f"batch={first['path'].removesuffix('.wav')}-" in done.stdout
    assert "before: 'audio " in done.stdout

    write_audio(project.place / "new.wav", melody(seed=1))
    write_rows(project.place / "t.csv", [*project.rows, {**first, "path": "new.wav"}])
    plug_in = project.place / "plug-in/mine.py"
    plug_in.write_text(plug_in.read_text().replace("- 2 * points", "- 3 * points"))
    changed = "lambda=3", "tracks_per_job=auto"
    assert jobs(project.snakemake(settings=changed))["extract"] == 2
    project.snakemake(settings=("results=fresh", "lambda=3", "tracks_per_job=100"))
    for name in ("summary.csv", "tags.csv", "comparisons.csv", "table2.md", "figure1.png"):
        old, fresh = ((project.place / folder / name).read_bytes() for folder in ("r", "fresh"))
        assert old == fresh, name


def test_figures_draws_from_the_stored_metrics_and_leaves_nothing_stale(project):
    table = project.place / "r/table2.md"
    before, other = table.read_text(), ("figure_precision=precision_predicted", "lambda=2")
    assert jobs(project.snakemake("figures", settings=other)) == {"figures": 1}
    assert "Precision (predicted)" in table.read_text()
    assert jobs(project.snakemake()) == {"draw": 1, "all": 1} and table.read_text() == before


def test_a_cluster_has_the_same_jobs_and_results_and_then_nothing_to_do(music, tmp_path):
    rows = read_rows(music / "tracks.csv")[::8]
    folder = tmp_path / "my $music {x}"
    folder.mkdir()
    for row in rows:
        shutil.copy(music / row["path"], folder)
    write_rows(folder / "t.csv", rows)
    (tmp_path / "c.yaml").write_text(
        "{collection: 'my $music {x}/t.csv', folds: 2, dimensions: [1], systems: [smlentf]}"
    )
    cluster = "--executor", "cluster-generic", "--jobs", 2, "--seconds-between-status-checks", 1
    cluster += "--cluster-generic-submit-cmd", "sh -c 'sh $0 > /dev/null 2>&1 & echo $!'"

    def run(results, *executor):
        config = "--configfile", "c.yaml", "--config", f"results={results}"
        log = snakemake(*executor, *config, cwd=tmp_path).stderr
        return set(re.findall(r"^ +output: (.*)", log, re.MULTILINE))

    made = run("here")
    assert run("there", *cluster) == made and "work/embeddings/smlentf/fold1-k1.npz" in made
    assert not run("here", *cluster) and not run("there", *cluster) and not run("there")
    assert read_rows(tmp_path / "here/summary.csv") == read_rows(tmp_path / "there/summary.csv")
