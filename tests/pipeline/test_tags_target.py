"""The workflow's target `tags`."""

import json
import os
import shutil
import sys
import wave

import numpy as np
import pandas as pd

from running import SMALL, command, jobs, smlentf, snakemake
from sounds import melody, write_audio

WITHOUT_DECODING = """
from smlentf.cli.main import main
from smlentf.audio.decode import Decoder
del Decoder.frames
main()
"""


def test_it_gives_tags_scores_redoes_only_what_is_new_and_feeds_another_store(
    music, model_file, tmp_path
):
    folder = shutil.copytree(music, tmp_path / "my {music}")
    (folder / "broken.mp3").write_text("no sound")
    with wave.open(str(music / "piece-000.wav")) as file:
        drums = np.resize(np.frombuffer(file.readframes(-1), "<i2") / 2**15, 30 * 16_000)
    write_audio(folder / "varied.flac", np.concatenate([melody(30), drums]))
    config = "--config", f"model={model_file}", "tracks_per_job=12"

    def run():
        return smlentf(
            "run", folder, *config, "--out", "r", "--verbose", "--", "tags", cwd=tmp_path
        )

    first = run()
    assert set(jobs(first)) == {"tag", "tagged", "tags"} and "1 track(s) could not" in first.stderr
    again = smlentf("run", folder, *config, "--out", "r", "--", "tags", cwd=tmp_path)
    assert jobs(first)["tag"] >= 3 and "Nothing to be done" in again.stderr
    write_audio(folder / "new.flac", melody())
    assert 1 <= jobs(run())["tag"] <= 2
    found = pd.read_parquet(tmp_path / "r/tagged.parquet").set_index("path")
    assert len(found) == 35 and "cannot be decoded" in found.error[str(folder / "broken.mp3")]

    asked = "--model", model_file, "--format", "json", "--cores", 1
    local = smlentf("tag", folder, *asked, status=1).stdout
    for track in json.loads(local):
        assert list(found.tags[track["path"]]) == [tag["tag"] for tag in track["tags"]]
    (folder / "broken.mp3").unlink()
    elsewhere = {"env": {**os.environ, "SMLENTF_CACHE": str(tmp_path / "cache")}}
    without_decoding = sys.executable, "-c", WITHOUT_DECODING
    search = "search", "drums", "--in", tmp_path / "r/tagged.parquet", *asked
    assert len(json.loads(command(*without_decoding, *search, status=1, **elsewhere).stdout)) == 20
    assert len(found.passages[str(folder / "varied.flac")]) == 2
    assert command(*without_decoding, "tag", folder, *asked, **elsewhere).stdout == local


def test_it_trains_a_model_if_none_is_given_and_takes_a_bare_list(music, tmp_path):
    (tmp_path / "list.csv").write_text(f"path\n{music}/piece-001.wav\n{music}/piece-002.wav\n")
    config = f"collection={music}/tracks.csv", "untagged=list.csv", "results=r", "systems=cortical"
    assert jobs(snakemake("tags", "--config", *config, *SMALL, cwd=tmp_path))["model"] == 1
    assert pd.read_parquet(tmp_path / "r/tagged.parquet").tags.map(len).tolist() == [4, 4]


def test_a_slip_stops_it_before_any_job(music, tmp_path):
    (tmp_path / "m").write_text("no model")
    for config, cause in [
        (["model=m"], "set untagged="),
        (["model=m", f"untagged={music}"], "m: is damaged"),
    ]:
        done = snakemake("tags", "--config", *config, cwd=tmp_path, status=1)
        assert cause in done.stderr and not jobs(done)


def test_it_fails_if_no_track_can_be_tagged(music, tmp_path):
    smlentf("train", music / "tracks.csv", "--model", "m", "--system", "cortical", cwd=tmp_path)
    (tmp_path / "list.csv").write_text("path\nunplugged/a.mp3\nunplugged/b.mp3\n")
    words = "run", "list.csv", "--config", "model=m", "--out", "r", "--", "tags"
    said = smlentf(*words, cwd=tmp_path, status=1).stderr
    assert "No track could be tagged" in said and "no such file" in said
    assert not (tmp_path / "r/tagged.parquet").exists()
