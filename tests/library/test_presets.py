import io
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest

from running import SMALL, collection_of, read_rows, smlentf
from smlentf import SmlentfError
from smlentf.experiment.dataset import Dataset
from smlentf.experiment.folds import draw_folds
from smlentf.library.collections.download import fetch
from smlentf.method.annotation.controls import consensus, read_votes
from smlentf.method.graph.labels import build_graph
from smlentf.systems.configure import read_file, resolve


def archive(files, mode="w"):
    with tarfile.open(
        fileobj=(buffer := io.BytesIO()), mode=mode, format=tarfile.GNU_FORMAT
    ) as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def server():
    """Serves `server.files` on loopback; `server.missing` bytes are promised and not sent."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = served.files.get(self.path[1:])
            self.send_response(404 if content is None else 200)
            self.send_header("Content-Length", str(len(content or b"") + served.missing))
            self.end_headers()
            self.wfile.write(content or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as served:
        served.files, served.missing, served.url = {}, 0, f"http://127.0.0.1:{served.server_port}/"
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        yield served
        served.shutdown()


WHOLE = {"a/1": bytes(range(256)) * 4, "a/2": b"two"}
PACKED = archive(WHOLE, "w:gz")
DAMAGED = {
    "interrupted": ("x.tar", archive(WHOLE), 100),
    "cut between members": ("x.tar", archive(WHOLE)[:1536], 0),
    "cut in a member": ("x.tar", archive(WHOLE)[:900], 0),
    "bad header": ("x.tar", archive(WHOLE).replace(b"a/2", b"a/3"), 0),
    "bad checksum": ("x.tar.gz", PACKED[:-6] + b"\1\2" + PACKED[-4:], 0),
    "an error page": ("x.tar", b"<html>Sorry</html>" * 99, 0),
    "not there": ("x.tar", None, 0),
    "escaping": ("x.tar", archive({"../../out": b"x"}), 0),
    "a link": ("x.tar", archive({"link": "..", "link/out": b"x"}), 0),
}


@pytest.mark.parametrize("how", DAMAGED)
def test_a_bad_download_is_never_taken_for_a_whole_one(server, tmp_path, how):
    name, server.files[name], server.missing = DAMAGED[how]
    with pytest.raises(SmlentfError, match="nothing of it was kept"):
        fetch(server.url + name, tmp_path / "x")
    assert not [path for path in tmp_path.iterdir() if path.suffix != ".lock"]
    server.files[name], server.missing = PACKED if name.endswith("gz") else archive(WHOLE), 0
    fetch(server.url + name, tmp_path / "x")
    assert {name: (tmp_path / "x" / name).read_bytes() for name in WHOLE} == WHOLE


def test_a_download_that_was_damaged_later_is_fetched_again(server, tmp_path):
    server.files["x.tar"] = archive(WHOLE)
    for _ in range(2):
        fetch(server.url + "x.tar", tmp_path / "x")
        assert (tmp_path / "x/a/2").read_bytes() == b"two"
        (tmp_path / "x/a/2").write_bytes(b"twp")


def test_an_archive_past_the_limit_is_refused_from_its_header(server, tmp_path):
    member = tarfile.TarInfo("huge")
    member.size = 2**40
    server.files["x.tar"] = member.tobuf()
    with pytest.raises(SmlentfError, match="past the limit"):
        fetch(server.url + "x.tar", tmp_path / "x")


def test_cal500_from_download_to_tables(server, music, tmp_path):
    rows = read_rows(music / "tracks.csv")[:13]
    songs, vocabulary = (
        [f"band_{n}-song,_no._{n}" for n in range(13)],
        ["drums", "minor", "major", "bass"],
    )
    matrix = "\n".join(",".join(str(int(tag in row["tags"])) for tag in vocabulary) for row in rows)
    labels = {
        "songNames.txt": "\n".join(songs),
        "vocab.txt": "\n".join(vocabulary),
        "hardAnnotations.txt": matrix,
        "softAnnotations.txt": matrix,
    }
    server.files["CAL500_noAudioFeatures.tar.gz"] = archive(
        {f"CAL500/{name}": text.encode() for name, text in labels.items()}, "w:gz"
    )
    server.files["CAL500_32kps.tar"] = archive(
        {
            f"CAL500_32kps/{song.upper()}.mp3": (music / row["path"]).read_bytes()
            for song, row in zip(songs[1:], rows[1:])
        }
    )
    config = *SMALL, "systems=pca", "dimensions=3", f"download_url={server.url}"
    done = smlentf(
        "run",
        "cal500",
        "--out",
        tmp_path / "r",
        "--config",
        *config,
        env={**os.environ, "SMLENTF_CACHE": str(tmp_path / "cache")},
    )
    assert "non-profit" in done.stderr
    assert read_rows(tmp_path / "r/left_out.csv") == [{"track": songs[0], "cause": "has no audio"}]
    table = pd.read_csv(tmp_path / "r/table1.csv").set_index("system")
    assert (
        table.published_precision["cba"] == 0.286
        and np.isnan(table.precision["cba"])
        and table.precision["pca"] > 0
    )


def test_magnatagatune(tmp_path):
    lines = [["clip_id", "rock", "no voice", "rare", "mp3_path"]]
    for n, folder in enumerate("01bcdf"):
        lines.append(
            [n, n % 2, 1 - n % 2, int(n == 0), f"{folder}/band_{n}-album-01-song-0-29.mp3"]
        )
        (tmp_path / folder).mkdir()
        (tmp_path / lines[-1][-1]).touch()
    (tmp_path / "annotations_final.csv").write_text(
        "".join("\t".join(f'"{cell}"' for cell in line) + "\n" for line in lines)
    )
    collection = collection_of("magnatagatune", data_dir=tmp_path, top_tags=2)
    assert collection.vocabulary == ["no voice", "rock"] and collection.tracks[1].artist == "band_1"
    assert [track.fold for track in collection.tracks] == ["train"] * 3 + [
        "validation",
        "test",
        "test",
    ]


@pytest.mark.parametrize("audio", [None, "test.mp3", "test.low.mp3", "other.mp3"])
def test_mtg_jamendo(tmp_path, audio):
    (tmp_path / "data/splits/split-0").mkdir(parents=True)
    for part in ("train", "validation", "test"):
        rows = "".join(
            f"track_{part}{n}\tartist_{part}\talbum_1\t0{n}/{part}.mp3\t30.5\tgenre---rock\tmood/theme---{n}\r\n"
            for n in range(2)
        )
        (tmp_path / f"data/splits/split-0/autotagging_top50tags-{part}.tsv").write_text(
            "TRACK_ID\tARTIST_ID\tALBUM_ID\tPATH\tDURATION\tTAGS\r\n" + rows
        )
        for n in range(2 if audio else 0):
            (tmp_path / f"0{n}").mkdir(exist_ok=True)
            (tmp_path / f"0{n}" / audio.replace("test", part)).touch()
    if audio == "other.mp3":
        with pytest.raises(SmlentfError, match="holds audio, such as .*other.mp3"):
            collection_of(tmp_path)
        return
    track = collection_of(tmp_path).tracks[0]
    assert track.path == (str(tmp_path / "00" / audio) if audio else "")
    assert (track.id, track.artist, track.fold, track.tags) == (
        "track_test0",
        "artist_test",
        "test",
        {"genre---rock", "mood/theme---0"},
    )


def test_mtg_jamendos_subsets_and_splits_have_their_own_tables_and_results(tmp_path):
    for split, name in ((0, "_top50tags"), (3, "_moodtheme"), (4, "")):
        (folder := tmp_path / f"data/splits/split-{split}").mkdir(parents=True)
        for part in ("train", "validation", "test"):
            rows = (f"{part}{n}\t{part}\ta\t0/{part}{n}.mp3\t9\tt{split}{n}\n" for n in range(2))
            header = "TRACK_ID\tARTIST_ID\tALBUM_ID\tPATH\tDURATION\tTAGS\n"
            (folder / f"autotagging{name}-{part}.tsv").write_text(header + "".join(rows))
    assert collection_of(tmp_path, jamendo_subset="all", jamendo_split=4).vocabulary == [
        "t40",
        "t41",
    ]
    with pytest.raises(SmlentfError, match="holds data/splits/split-0/autotagging_genre-train.tsv"):
        collection_of(tmp_path, jamendo_subset="genre")
    smlentf("run", ".", "--config", "jamendo_subset=moodtheme", "jamendo_split=3", cwd=tmp_path)
    results = tmp_path / "results/mtg-jamendo-moodtheme-3"
    assert "t30" in (results / "tags.csv").read_text()
    said = smlentf("run", tmp_path, "--out", results, status=1).stderr
    assert "holds the results of mtg-jamendo-moodtheme-3" in said


def test_cal500s_labels_alone_give_the_published_controls(real_data, tmp_path):
    smlentf("run", real_data / "cal500", "--out", tmp_path)
    table = pd.read_csv(tmp_path / "table1.csv").set_index("system")
    for metric in ("precision", "recall"):
        assert (table[metric] - table[f"published_{metric}"])[["random", "upper-bound"]].abs().max(
            skipna=False
        ) < 0.01
        assert table[metric]["random"] < table[metric]["human"] < table[metric]["upper-bound"]


def test_the_answers_give_cal500s_labels_back_and_the_graph_builds(real_data):
    collection = collection_of(real_data / "cal500")
    folds = draw_folds(collection, 10, 0, [])
    data, votes = (
        Dataset.of(collection, folds.test_fold, folds.groups),
        read_votes(collection.listeners, collection.vocabulary),
    )
    hard, soft = map(np.array, zip(*(consensus(votes[song]) for song in data.tracks)))
    assert (hard == data.labels.matrix).mean() > 0.999 and np.isclose(
        soft, data.labels.weights, atol=0.01
    ).mean() > 0.999
    for fold in range(10):
        graph = build_graph(
            data.labels.matrix[data.split(fold)[0]], beta=0.5, l1_solver="active-set"
        )
        assert 140 < graph.misfit.nnz / len(graph.tag_set) <= 175 and not graph.cohesion.any()


def test_real_catalogues_are_read(real_data):
    catalogue = collection_of(
        real_data / "incompetech/catalogue.csv", tag_columns="genre,feel,instruments"
    )
    assert len(catalogue.tracks) == 189 and {"Bouncy", "Bass Clarinet", "Blues"} < set(
        catalogue.vocabulary
    )
    ragged = collection_of(real_data / "mtg-jamendo/autotagging_top50tags-train.tsv")
    assert (len(ragged.tracks), len(ragged.vocabulary)) == (32_136, 50)


@pytest.mark.parametrize("suffix", ["wav", "FLAC"])
def test_cal500_is_found_in_any_format_and_behind_links(music, tmp_path, suffix):
    songs = [f"band_{n}-song" for n in range(6)]
    for name in ("copy", "labels", "sound"):
        (tmp_path / name).mkdir()
    (tmp_path / "labels/songNames.txt").write_text("\n".join(songs))
    (tmp_path / "labels/vocab.txt").write_text("calm\nloud")
    for kind in ("hard", "soft"):
        (tmp_path / f"labels/{kind}Annotations.txt").write_text("1,0\n0,1\n" * 3)
    for song in songs:
        for ending in ("mp3", suffix):
            (tmp_path / f"sound/{song}.{ending}").symlink_to(music / "piece-000.wav")
    for name in ("labels", "sound"):
        (tmp_path / "copy" / name).symlink_to(tmp_path / name)
    tracks = collection_of("cal500", data_dir=tmp_path / "copy").tracks
    checked = smlentf("check", tmp_path / "labels", "--config", "systems=frequent")
    assert "6 tracks" in checked.stdout  # A folder names its preset.
    assert [track.path for track in tracks] == [
        f"{tmp_path}/copy/sound/{s}.{suffix}" for s in songs
    ]


def test_paper_yaml_keeps_the_rivals_of_cal500():
    settings = resolve({**read_file("paper.yaml"), "collection": "cal500"})
    assert {"cba", "mixhier", "autotag", "human"} < set(settings.systems)
