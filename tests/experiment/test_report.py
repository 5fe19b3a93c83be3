import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from urllib.parse import unquote

import pytest
from PIL import Image

from running import SMALL, command, read_rows, rows_of, smlentf, write_rows
from smlentf.experiment.report import figures, tables
from smlentf.experiment.report.mathematics import SystemLabel, pieces
from smlentf.experiment.report.style import look
from smlentf.experiment.report.verdict import verdict
from smlentf.experiment.results import Results
from smlentf.experiment.scores import FoldScores
from smlentf.systems import registry
from smlentf.systems.configure import resolve

HOSTILE = "</td><img src=x onerror=document.title='ran'>"
MARKS = r"[a] *b* \input{c} $\lambda^e_f$ 100% & #~ <é> $5 or $\input{c}$"
PROBE = """<script>addEventListener("load", () => {
  const column = (n) => [...document.querySelectorAll("#per-tag tbody tr")].map((row) => row.cells[n].textContent);
  const button = document.querySelectorAll("#per-tag th button")[1];
  button.click(); const down = column(1); button.click();
  const facts = {down, up: column(1), tags: column(0), title: document.title, scripts: document.scripts.length,
    widths: [...document.images].filter((image) => image.className != "formula").map((image) => image.naturalWidth), overflow: document.body.scrollWidth > innerWidth};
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
        config += ("dimensions=4,6",)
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
    assert len(facts["widths"]) == 8 and min(facts["widths"]) > 300 and not facts["overflow"]


def test_the_report_needs_no_other_file(results):
    assert all(
        link.startswith("data:")
        for link in re.findall(r'(?:src|href)="([^"]*)"', (results / "report.html").read_text())
    )


def test_users_text_stays_text_in_latex_markdown_and_csv(results):
    assert r"R\&B\_100\%" in (results / "table1.tex").read_text()
    assert r"R\&B\_100%" in (results / "table2.md").read_text()
    for name, formula in (("table1.tex", "} $"), ("table1.md", "{c} $"), ("report.html", 'alt="$')):
        assert formula + r"\lambda^e_f$" in (results / name).read_text()
    assert r"\$5" in (results / "table1.tex").read_text()
    assert "'=$a_$" in [row["tag"] for row in read_rows(results / "tags.csv")]


def test_every_latex_table_fits_two_columns_and_shrinks_only_on_a_narrower_page(results, tmp_path):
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
            r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}"
            + rf"\textwidth={text_width}{measure}\begin{{document}}"
            + "".join(rf"\input{{{name}}}" for name in names).replace("}", "}\n")
            + r"\end{document}"
        )
        log = command(
            "pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "paper", cwd=tmp_path
        )
        assert "Overfull" not in log.stdout
        return [float(width) for width in re.findall(r"WIDTH ([\d.]+)", log.stdout)]

    narrow, usual, wide = widths("250pt"), widths(r"\textwidth"), widths("3000pt")
    assert len(set(labels)) == len(narrow) == 4 and all(240 < width < 260 for width in narrow)
    assert usual == wide and max(wide) < 469


@pytest.mark.parametrize(
    ("label", "formulas"),
    [
        (r"NTF, $\lambda = 5$ and $k_1$", [r"$\lambda = 5$", "$k_1$"]),
        (
            r"$\mathbb{R}$ $k_\max$ $λ$ $k_\text{a}$ $x_\tau \leq \frac{1}{2}$",
            [r"$x_\tau \leq \frac{1}{2}$"],
        ),
        ("A$AP and Ke$ha", []),
        ("$5 to $10, or $5-$10", []),
        (r"$\input{x}$ $a%b$ $\text{\input x}$ $a^^41$ $\frac{$", []),
    ],
)
def test_only_marked_and_harmless_mathematics_in_a_label_is_typeset(label, formulas):
    assert [piece for piece, is_formula in pieces(SystemLabel(label)) if is_formula] == formulas
    assert pieces(label) == [(label, False)]


def test_the_best_value_is_bold_and_table_columns_picks_the_columns(finished):
    results = Results.load(finished)
    usual, *_ = tables.make(results, resolve({}))
    assert usual.headings == ["System", "k", "Precision", "Recall", "F1", "ROC-AUC", "Pooled AP"]
    table, *_ = tables.make(results, resolve({"table_columns": "roc_auc"}))
    best = results.summary.query("system != 'upper-bound'").roc_auc.max()
    assert set(re.findall(r"\\textbf\{(.*?)\}", table.latex())) == {f"{best:.3f}"}
    assert f"**{best:.3f}**" in table.markdown() and len(table.headings) == 3
    assert table.data.equals(usual.data)


def test_table_2_has_each_folds_own_choice_of_k_beside_the_best(results):
    folds, chosen = Results.load(results).folds.query("system == 'smlentf'"), []
    for number, own in folds.groupby("fold"):
        k = FoldScores.load(results / f"scores/smlentf/fold{number}.parquet").chosen_k
        chosen.append(own.set_index("k").f1[k])
    row = read_rows(results / "table2.csv")[0]
    assert float(row["chosen_f1"]) == pytest.approx(sum(chosen) / len(chosen), abs=1e-5)
    assert "| SMLENTF | training |" in (results / "table2.md").read_text()


def test_figure_1_has_the_embeddings_one_baseline_and_the_systems_that_are_asked_for(finished):
    usual = {"smlentf", "mle", "smlentf+kernel", "smlentf@5", "frequent"}
    assert {row["system"] for row in read_rows(finished / "figure1.csv")} == usual
    for added, more in ((["random"], {"random"}), (["all"], {"random", "cortical"})):
        _, data = figures.figure1(Results.load(finished), "precision", added)
        assert set(data.system) == usual | more


def test_a_style_file_sets_the_figures_colours_width_and_resolution(finished, tmp_path):
    (tmp_path / "journal.mplstyle").write_text(
        "figure.figsize: 5, 2\nsavefig.dpi: 100\naxes.prop_cycle: cycler(color=['ff00ff', 'red'])"
    )
    shutil.copytree(finished / "metrics", tmp_path / "r/metrics")
    shutil.copy(finished / "summary.csv", tmp_path / "r")
    config = "--config", "figure_style=journal.mplstyle"
    smlentf("run", "demo", "--out", "r", *config, "--", "figures", cwd=tmp_path)
    with Image.open(tmp_path / "r/figure1.png") as picture:
        assert picture.width == 500
        assert (255, 0, 255, 255) in {colour for _, colour in picture.getcolors(10**6)}


def test_the_best_k_the_tables_the_figures_and_the_verdict_use_one_f1(results):
    stored = Results.load(results)
    # One k is the best by the usual F1, and the other by the one that is shown.
    is_small = stored.folds.k == 4
    folds = stored.folds.assign(f1=is_small * 0.2 + 0.1, f1_present=~is_small * 0.5 + 0.125)
    settings = resolve({"figure_precision": "precision_present"})
    shown = replace(stored, folds=folds, f1=settings.f1)
    for table in tables.make(shown, settings)[:2]:
        assert table.data.set_index("system").k["smlentf"] == 6
    assert set(figures.systems(shown)[1].k) == {0, 6}
    assert "F1 (present) 0.625" in verdict(shown)[0]


def test_no_two_systems_look_alike_in_grey():
    names = [*registry.names("system"), *(f"variant {number}" for number in range(40))]
    looks = [look(name, name, names) for name in names]
    in_grey = {(each["marker"], each["linestyle"], "markerfacecolor" in each) for each in looks}
    assert len(in_grey) == len(names)
