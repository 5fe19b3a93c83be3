import json
import os
import re
import shutil
import subprocess
from urllib.parse import unquote

import pytest

from running import SMALL, command, read_rows, rows_of, smlentf, write_rows

HOSTILE = "</td><img src=x onerror=document.title='ran'>"
MARKS = r"[a] *b* \input{c} $d^e_f$ 100% & #~ <é>"
PROBE = """<script>addEventListener("load", () => {
  const column = (n) => [...document.querySelectorAll("#per-tag tbody tr")].map((row) => row.cells[n].textContent);
  const button = document.querySelectorAll("#per-tag th button")[1];
  button.click(); const down = column(1); button.click();
  const facts = {down, up: column(1), tags: column(0), title: document.title, scripts: document.scripts.length,
    widths: [...document.images].map((image) => image.naturalWidth), overflow: document.body.scrollWidth > innerWidth};
  document.body.dataset.facts = encodeURIComponent(JSON.stringify(facts));
});</script>"""


@pytest.fixture(scope="module")
def results(music, once):
    def make(folder):
        rows = [
            {
                **row,
                "title": HOSTILE,
                "tags": row["tags"]
                .replace("drums", "<script>")
                .replace("bass", HOSTILE)
                .replace("minor", "=$a_$"),
            }
            for row in rows_of(music)
        ]
        table = write_rows(folder / "R&B_100%.csv", rows)
        variants = {"v": {"system": "smlentf", "label": MARKS, "projection": "pinv"}}
        (folder / "v.yaml").write_text(json.dumps({"variants": variants}))
        config = "--configfile", folder / "v.yaml", "--config", *SMALL, "systems=smlentf,v"
        smlentf("run", table, "--out", folder / "r", *config)

    return once("hostile", make) / "r"


def test_the_report_in_a_browser(results, tmp_path):
    browser = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not browser:
        pytest.skip("needs Chromium")
    (tmp_path / "page.html").write_text((results / "report.html").read_text() + PROBE)
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking "
        "disable-component-update disable-sync dump-dom window-size=1100,900"
    )
    flags = [
        *flags.split(),
        f"user-data-dir={tmp_path / 'profile'}",
        "host-resolver-rules=MAP * ~NOTFOUND",
        *["no-sandbox"] * (os.geteuid() == 0),
    ]
    page = subprocess.run(
        [browser, *(f"--{flag}" for flag in flags), (tmp_path / "page.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    facts = json.loads(unquote(re.search('data-facts="([^"]*)"', page)[1]))
    assert (
        {"<script>", HOSTILE, "=$a_$"} < set(facts["tags"])
        and facts["scripts"] == 2
        and "R&B_100%" in facts["title"]
    )
    assert facts["up"] == sorted(facts["up"], key=int) == facts["down"][::-1] != facts["down"]
    assert len(facts["widths"]) == 7 and min(facts["widths"]) > 300 and not facts["overflow"]


def test_the_report_needs_no_other_file(results):
    assert all(
        link.startswith("data:")
        for link in re.findall(r'(?:src|href)="([^"]*)"', (results / "report.html").read_text())
    )


def test_users_text_stays_text_in_latex_markdown_and_csv(results):
    assert r"R\&B\_100\%" in (results / "table1.tex").read_text()
    assert r"R\&B\_100%" in (results / "table2.md").read_text()
    assert "'=$a_$" in [row["tag"] for row in read_rows(results / "tags.csv")]


def test_every_latex_table_compiles_has_a_label_and_is_never_enlarged(results, tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("needs LaTeX")
    names = ["table1", "table2", "variants", "costs"]
    labels = [
        re.search(r"\\label\{(.*)\}", (results / f"{name}.tex").read_text())[1] for name in names
    ]
    for name in names:
        shutil.copy(results / f"{name}.tex", tmp_path)
    measure = (
        r"\NewCommandCopy\plain\resizebox\renewcommand\resizebox[3]"
        r"{\setbox9\hbox{\plain{#1}{#2}{#3}}\typeout{WIDTH \the\wd9}\box9}"
    )

    def widths(text_width):
        (tmp_path / "paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs,graphicx}"
            + rf"\textwidth={text_width}pt {measure}\begin{{document}}"
            + "".join(rf"\input{{{name}}}" for name in names).replace("}", "}\n")
            + r"\end{document}"
        )
        log = command(
            "pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper", cwd=tmp_path
        )
        return [float(width) for width in re.findall(r"WIDTH ([\d.]+)", log.stdout)]

    narrow, wide, wider = widths(200), widths(2000), widths(3000)
    assert len(set(labels)) == len(narrow) == 4 and all(190 < width < 210 for width in narrow)
    assert wide == wider and max(wide) < 1500
