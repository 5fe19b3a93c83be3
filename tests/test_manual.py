"""The manual: its site builds, its generated pages are current, and its commands run."""

import os
import re
import runpy
import shlex
import sys
import wave
from xml.sax.saxutils import quoteattr

import mediafile
import mutagen
import numpy as np
import pandas as pd
import pytest

from browsing import server_of
from running import TOP, command, read_rows, smlentf, write_rows
from sounds import write_audio

# These install or download. .ci/run and the tests of the presets cover them.
NOT_RUN = "make", "uv ", "pip ", ". .venv/", "smlentf run cal500"


def test_the_site_builds_with_no_broken_link(tmp_path):
    command(sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path, cwd=TOP)
    assert "Tidy your tags" in (tmp_path / "search/search_index.json").read_text()
    for target, anchor in re.findall(
        r"\]\((docs/[^)#]+)#?(.*?)\)", (TOP / "README.md").read_text()
    ):
        built = tmp_path / target.removeprefix("docs/").replace(".md", ".html")
        assert built.is_file() and (not anchor or f'id="{anchor}"' in built.read_text()), target


def test_the_generated_pages_are_current():
    for page, make in runpy.run_path(str(TOP / "docs/generate.py"))["PAGES"].items():
        assert (TOP / "docs" / page).read_text() == make(), "run `make docs`"


def test_the_written_pages_stay_within_30000_words():
    generated = runpy.run_path(str(TOP / "docs/generate.py"))["PAGES"]
    pages = [page for page in TOP.glob("docs/*.md") if page.name not in generated]
    text = " ".join(page.read_text() for page in (TOP / "README.md", *pages))
    assert len(re.sub(r"(?s)<!-- table: .*?<!-- end -->", "", text).split()) <= 30_000


def write_export(folder, crates):
    paths = [path for own in crates.values() for path in own]
    tracks = "".join(
        f'<TRACK TrackID="{number}" AverageBpm="124" Tonality="Am" Location={quoteattr(path.as_uri())}/>'
        for number, path in enumerate(paths)
    )
    lists = "".join(
        f'<NODE Type="1" Name="{name}">'
        + "".join(f'<TRACK Key="{paths.index(path)}"/>' for path in own)
        + "</NODE>"
        for name, own in crates.items()
    )
    (folder / "rekordbox.xml").write_text(
        f'<DJ_PLAYLISTS><COLLECTION>{tracks}</COLLECTION><PLAYLISTS><NODE Type="0" Name="ROOT">'
        f'<NODE Type="0" Name="Crates">{lists}</NODE></NODE></PLAYLISTS></DJ_PLAYLISTS>'
    )


@pytest.fixture
def reader(music, tmp_path):
    """A folder with every file that the guides assume, made from the synthetic demo."""
    for name in ("Music", "new", "beets"):
        (tmp_path / name).mkdir()
    table, catalogue, crates = [], [], {"Peak": [], "Warm-up": []}
    for number, row in enumerate(read_rows(music / "tracks.csv")):
        with wave.open(str(music / row["path"])) as file:
            sound = np.frombuffer(file.readframes(-1), "<i2") / 2**15
        if number < 3:
            name = "song.mp3", "reference.mp3", "new/track.mp3"
            write_audio(tmp_path / name[number], sound, 16_000)
        path = write_audio(tmp_path / f"Music/{number:02}.flac", sound, 16_000)
        tags = mediafile.MediaFile(path)
        tags.update({"artist": row["artist"], "album": row["artist"], "title": path.stem})
        tags.save()
        if number % 4 == 0:
            continue
        drums, bass = "drums" in row["tags"], "bass" in row["tags"]
        file = mutagen.File(path)
        file["genre"], file["mood"] = "Dance" if drums else "Still", "sad" if bass else "calm"
        file.save()
        listed = {"path": f"Music/{path.name}"}
        table.append(listed | {"tags": row["tags"], "fold": number // 16})
        feel, instruments = "dark" if bass else "bright", "percussion" if drums else "organ"
        catalogue.append(listed | {"feel": feel, "instruments": instruments})
        crates["Peak" if drums else "Warm-up"].append(path)
    write_rows(tmp_path / "tracks.csv", table)
    write_rows(tmp_path / "catalogue.csv", catalogue)
    write_export(tmp_path, crates)
    for name, paths in zip(("workout.m3u", "calm.m3u"), crates.values()):
        (tmp_path / name).write_text("\n".join(map(str, paths)))
    (tmp_path / "beets/config.yaml").write_text(
        f"directory: {tmp_path / 'beets'}\nplugins: [smlentf]\nimport: {{autotag: no}}\n"
    )
    return tmp_path


def run_line(line, folder):
    """Run one line of a guide. A cluster's jobs run here, and the page is closed once it opens."""
    line = re.sub(r" --profile \S+( --default-resources .*)?", " --cores 2", line)
    program, *arguments = shlex.split(line, comments=True)
    module = {"smlentf": "smlentf", "snakemake": "snakemake", "beet": "beets"}[program]
    if arguments[0] == "review":
        with server_of(folder, *arguments[1:]) as server:
            assert server.stdout.readline().startswith("http://127.0.0.1:")
        return
    start = [sys.executable, "-m", module, *arguments]
    start += ["--snakefile", TOP / "Snakefile"] * (program == "snakemake")
    command(*start, cwd=folder, env=os.environ | {"BEETSDIR": str(folder / "beets")})


def run_python(code, folder, monkeypatch):
    table = pd.read_csv(folder / "tracks.csv", index_col="path")
    features = pd.DataFrame(np.random.default_rng(0).random((len(table), 5)), table.index)
    monkeypatch.chdir(folder)
    exec(code, {"features": features, "tags": table.tags.str.get_dummies("; ")})


def follow(page, folder, monkeypatch):
    blocks = re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    for language, code in blocks:
        if language == "python":
            run_python(code, folder, monkeypatch)
            continue
        for line in code.replace("\\\n", "").splitlines():
            if not line.startswith(NOT_RUN):
                run_line(line, folder)


@pytest.mark.parametrize(
    ("pages", "results"),
    [
        (["README.md"], ["found.m3u8", "results/mine/report.html"]),
        (["docs/library.md"], ["found.m3u8"]),
        (["docs/crates.md"], ["sorted.xml", "sorted"]),
        (["docs/catalogue.md"], ["sheet.xlsx"]),
        (["docs/beets.md"], ["beets/library.smlentf"]),
        (["docs/paper.md", "docs/compare.md"], ["results/mine/figure1.pdf", "ridge.csv"]),
        (["docs/clusters.md"], ["results/music/tagged.parquet", "results/mine/tagged.parquet"]),
    ],
    ids=["readme", "library", "crates", "catalogue", "beets", "research", "clusters"],
)
def test_a_guides_commands_run_in_order(reader, monkeypatch, pages, results):
    if pages == ["docs/beets.md"]:
        run_line("beet import Music", reader)
    if pages == ["docs/clusters.md"]:
        smlentf("train", "Music", "--model", "my.smlentf", cwd=reader)
    for page in pages:
        follow(TOP / page, reader, monkeypatch)
    assert all((reader / each).exists() for each in results)
