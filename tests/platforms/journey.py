"""Use every command but `run` on a library with awkward names, as one system does it.

    python journey.py FOLDER

FOLDER has been filled by library.py. The scores go into its scores.json, to be compared with
another system's. Only the standard library is used here, so that any install of smlentf will do.
"""

import csv
import ctypes
import io
import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

sys.path.insert(0, str(Path(__file__).parents[1]))

from page_client import PageClient, apply

IS_WINDOWS = sys.platform == "win32"
HOME = Path(sys.argv[1]).absolute()
START = sys.executable, "-m", "smlentf"
# A console that is not UTF-8 is the usual one on Windows.
ENVIRONMENT = os.environ | {
    "SMLENTF_CACHE": str(HOME / "cache"),
    "XDG_DATA_HOME": str(HOME / "data"),
}
ENVIRONMENT |= {"PYTHONIOENCODING": "cp850"} if IS_WINDOWS else {}


def deep(path):
    return Path(f"\\\\?\\{path}" if IS_WINDOWS else path)


def files():
    return {
        path.name: path
        for path in deep(HOME / "Music").rglob("*.*")
        if path.suffix != ".m3u8" and path.is_file()
    }


def smlentf(*arguments, status=0):
    print("smlentf", *map(ascii, map(str, arguments)), flush=True)
    done = subprocess.run(
        [*START, *map(str, arguments)],
        cwd=HOME,
        env=ENVIRONMENT,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    said = done.stderr.decode()
    assert done.returncode == status and "Traceback" not in said, ascii(said[-3000:])
    return done.stdout.decode(), said


def rows(*arguments, **options):
    return list(csv.DictReader(io.StringIO(smlentf(*arguments, "--format", "csv", **options)[0])))


def name_of(path):
    return path.replace("\\", "/").rpartition("/")[2]


def write_export():
    """Write what Rekordbox would: two crates, and addresses in which # and & are left raw."""
    tracks, crates = [], {"Peak #1": [], "Wärm & slow": []}
    for number, (name, crate) in enumerate(json.loads((HOME / "crates.json").read_text()).items()):
        path = str(files()[name]).removeprefix("\\\\?\\").replace("\\", "/").removeprefix("/")
        place = quoteattr("file://localhost/" + quote(path, safe="/:#&"))
        tracks.append(f'<TRACK TrackID="{number}" AverageBpm="{100 + number}" Location={place}/>')
        crates[list(crates)[crate]].append(f'<TRACK Key="{number}"/>')
    lists = "".join(
        f'<NODE Type="1" Name={quoteattr(name)}>{"".join(own)}</NODE>'
        for name, own in crates.items()
    )
    (HOME / "rekordbox.xml").write_text(
        f"<DJ_PLAYLISTS><COLLECTION>{''.join(tracks)}</COLLECTION><PLAYLISTS>"
        f'<NODE Type="0" Name="ROOT">{lists}</NODE></PLAYLISTS></DJ_PLAYLISTS>',
        "utf-8",
    )


def check_train_and_tag():
    assert f"{len(files())} audio files" in smlentf("check", "Music")[0]
    assert "another machine" not in smlentf("check", "rekordbox.xml")[0]
    said = smlentf(
        "train", "Music", "rekordbox.xml", "--model", "m", "--system", "cortical", "--cores", 2
    )[1]
    assert "4 tags from 32 tracks" in said and "Wärm & slow" in said
    found = rows("tag", "Music", "--model", "m", "--top", "all", "--cores", 2)
    found += rows("tag", files()["00 Björk.flac"], "--top", "all", "--config", f"weights={HOME}")
    scores = {f"{name_of(row['path'])}: {row['tag']}": float(row["score"]) for row in found}
    assert {name_of(row["path"]) for row in found} == files().keys()
    (HOME / "scores.json").write_text(json.dumps(scores))


def write_and_undo():
    before = {name: path.read_bytes() for name, path in files().items()}
    changed = {
        name_of(row["path"]) for row in rows("tag", "Music", "--model", "m", "--write", "--top", 1)
    }
    assert len(changed) == 32 and any(len(str(files()[name])) > 300 for name in changed)
    assert {name for name, path in files().items() if path.read_bytes() != before[name]} == changed
    assert not rows("tag", "Music", "--model", "m", "--write", "--top", 1)
    smlentf("undo")
    assert before == {name: path.read_bytes() for name, path in files().items()}


def make_playlists():
    search = "search", "Dance", "--model", "m", "--in", "Music", "--top", "all"
    smlentf(*search, "--playlist", "Music/Été.m3u8")
    lines = (HOME / "Music/Été.m3u8").read_text("utf-8").splitlines()[3::2]
    assert len(lines) == 32 and all(deep(HOME / "Music" / line).is_file() for line in lines)
    assert len(rows(*search[:5], "Music/Été.m3u8", "--top", "all")) == 32
    assert len(rows(*search[:5], "rekordbox.xml", "--where", "bpm=..104")) == 5
    smlentf("tag", "Music", "--model", "m", "--top", 1, "--playlists", "sorted.xml")
    assert len(rows(*search[:5], "sorted.xml", "--top", "all")) == 32
    smlentf("tag", "Music", "--model", "m", "--out", "sheet.xlsx")
    assert len(rows(*search[:5], "sheet.xlsx", "--top", "all")) == 32


@contextmanager
def page():
    start = *START, "review", "Music", "rekordbox.xml", "--model", "m", "--no-browser"
    with subprocess.Popen(
        start,
        cwd=HOME,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=(HOME / "review.log").open("w"),
        stdin=subprocess.DEVNULL,
        text=True,
    ) as server:
        try:
            yield PageClient(server.stdout.readline())
        finally:
            server.kill()


def use_the_page():
    print("smlentf review", flush=True)
    with page() as client:
        fetch, call = client.fetch, client.call
        script = re.search(r'src="/(.*main.js)"', html := fetch("").decode())[1]
        assert "<h1>Music</h1>" in html and b"import" in fetch(script)
        assert call("status")["tracks"] == 32
        assert all(len(fetch(f"audio/{track}")) > 1000 for track in client.track_keys())
        call("answer", track=0, tag="zoë", answer="yes")
        for answer in ("no", "yes", "no", "yes"):
            call(
                "answer",
                track=call("question", tag="zoë")["question"]["track"],
                tag="zoë",
                answer=answer,
            )
        tracks = [each["track"] for each in call("browse", tags=["zoë"], count=5)["tracks"]]
        assert call("playlist", kind="add", tracks=tracks)["added"] == 5
        assert call("save_playlist", text="zoë")["saved"]
        assert call("review_queue") == {"note": ""} and call("review_question")["question"]
        written = apply(call, call("plan")["list"])
        assert written["changed"] >= 3 and not written["failures"], ascii(written)
        assert (
            call("undo", number=call("writes")["runs"][0]["run"])["restored"] == written["changed"]
        )


def only_on_windows():
    assert len(rows("tag", "Music\\Album [2020]\\*.flac", "--model", "m", "--top", 1)) == 8
    assert len(rows("tag", "Music", "MUSIC", HOME / "music", "--model", "m", "--top", 1)) == 32
    assert len(rows("tag", 'Music\\Album [2020]"', "--model", "m", "--top", 1)) == 8
    assert "use WSL" in smlentf("run", "demo", status=1)[1]

    held = files()["00 Björk.flac"]
    with held.open("rb"):
        before = held.read_bytes()
        said = smlentf("tag", "Music", "--model", "m", "--write", "--top", 1, status=1)[1]
        assert "00 Björk.flac: is open in another program" in said and "Changed" in said
        assert held.read_bytes() == before and len(files()) == 32
    smlentf("undo")

    # A tagger can keep a file's size and its modification time.
    edited, search = (
        files()["01 Björk.flac"],
        ("search", "Dance", "--model", "m", "--in", "Music", "--where", "title=Other1"),
    )
    status = edited.stat()
    assert not rows(*search)
    edited.write_bytes(edited.read_bytes().replace(b"=Title", b"=Other"))
    os.utime(edited, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert len(rows(*search)) == 1


def interrupt():
    print("Ctrl-C", flush=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    start = *START, "tag", "Music", "--timeline", "--model", "m", "--cores", "2"
    options = {
        "cwd": HOME,
        "env": ENVIRONMENT,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
    }
    with subprocess.Popen(start, start_new_session=not IS_WINDOWS, **options) as process:
        while not any((HOME / "cache").glob("store/features/cortical/*/*-15s")):
            assert process.poll() is None
            time.sleep(0.02)
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        if IS_WINDOWS:  # This reaches every process on the console, as the keyboard does.
            os.kill(0, signal.CTRL_C_EVENT)
        else:
            os.killpg(process.pid, signal.SIGINT)
        said = process.communicate(timeout=120)[1]
        signal.signal(signal.SIGINT, before)
    assert process.returncode == 130 and b"Traceback" not in said, (process.returncode, said)


def interrupt_on_its_own_console():
    """Keep Ctrl-C, which reaches every process on a console, from the shell that started us."""
    done = subprocess.run(
        [sys.executable, __file__, HOME, "interrupt"],
        creationflags=subprocess.CREATE_NO_WINDOW,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr


if sys.argv[2:] == ["interrupt"]:
    interrupt()
else:
    if IS_WINDOWS:  # Wine's desktop would otherwise start in a child, and hold its pipes open.
        ctypes.windll.user32.GetDesktopWindow()
    write_export()
    check_train_and_tag()
    write_and_undo()
    make_playlists()
    use_the_page()
    if IS_WINDOWS:
        only_on_windows()
        interrupt_on_its_own_console()
    else:
        interrupt()
    print("Every step passed.")
