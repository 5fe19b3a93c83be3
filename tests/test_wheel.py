import site
import sys

from running import SMALL, TOP, command, read_rows


def test_the_wheel_works_outside_the_checkout(music, tmp_path):
    command(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, TOP)
    command(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python, smlentf = tmp_path / "env/bin/python", tmp_path / "env/bin/smlentf"
    command(
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--no-deps",
        "--no-index",
        *tmp_path.glob("*.whl"),
    )
    # Borrow the dependencies. A folder added this way does not bring its link to the checkout.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "dependencies.pth").write_text(site.getsitepackages()[0])
    where = command(python, "-c", "import smlentf.systems.configure as s; print(s.ROOT)").stdout
    assert where.startswith(str(packages)) and (packages / "smlentf/py.typed").exists()
    assert (packages / "smlentf/review/static/main.js").exists()

    command(
        smlentf,
        "run",
        music / "tracks.csv",
        "--out",
        "r",
        "--config",
        *SMALL,
        "systems=pca",
        cwd=tmp_path,
    )
    assert (
        read_rows(tmp_path / "r/summary.csv")[0]["system"] == "pca"
        and (tmp_path / "r/report.html").exists()
    )
    command(smlentf, "train", music / "tracks.csv", "--model", "m", cwd=tmp_path)
    assert (
        "%" in command(smlentf, "tag", music / "piece-000.wav", "--model", "m", cwd=tmp_path).stdout
    )
