"""The report, read as a browser would parse it."""

import base64
import re
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from rdkit import Chem, DataStructs
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

import divsel
from divsel import plots
from divsel.cli import main
from divsel.report import page
from divsel.report import plots as drawing
from divsel.report.picks import Column
from divsel.report.structures import drawings
from divsel.report.trust import trust
from divsel.support.errors import optional
from divsel.support.wording import spell
from tests.cases import draw_predictions

RNG = np.random.default_rng(3)
PRED, GOOD = draw_predictions(RNG, 200)
ENDS = ["N", "c1ccccc1", "C1CC1", "C1CCOC1"]
TABLE = pd.DataFrame(
    {
        "pred": PRED,
        "good": GOOD,
        "smiles": [f"F{'C' * (i // 4 % 8)}N{'C' * (i // 32)}{ENDS[i % 4]}" for i in range(200)],
        "<u>site</u>": RNG.choice(["<b>", "$\\x$ & 東"], 200),
        "<s>note</s>": [f'"></td><i>{i}</i>' for i in range(200)],
    },
    index=pd.Index([f"<b>{i}</b>" for i in range(200)], name="<em>id</em>"),
)
TABLE.loc["<b>161</b>", "smiles"] = "no structure"
CAL, NEW = TABLE[:160], TABLE[160:].drop(columns="good")


def select(cal=CAL, **options):
    return divsel.select(cal.pred, cal.good, NEW.pred, z_cal=cal, z_new=NEW, **options)


def parsed(text):
    return BeautifulSoup(text, "html.parser")


def picks_of(soup):
    rows = [[cell.get_text() for cell in row(["th", "td"])] for row in soup.select(".picks tr")]
    return pd.DataFrame(rows[1:], columns=rows[0])


@pytest.fixture(scope="module")
def plate():
    objective = divsel.DistinctHits("tanimoto", "smiles")
    quota = divsel.Quota(min_count=2, on="<u>site</u>")
    return select(size=8, objective=objective, constraints=[quota])


@pytest.fixture(scope="module")
def soup(plate):
    return parsed(plate.to_html(table=TABLE[::-1]))


@pytest.fixture
def no_plots(monkeypatch):
    """Pyomo imports Matplotlib too, so only the report is denied it."""
    monkeypatch.setattr(page, "optional", lambda _, *names: optional("not_installed", *names))


def test_each_pick_has_its_own_row_and_its_nearest(plate, soup):
    shown, own = picks_of(soup), NEW.loc[plate.ids]
    assert list(shown["<em>id</em>"]) == list(plate.ids)
    assert [title.text for title in soup.select("td:not(.measured) > svg title")] == list(
        own.smiles
    )
    assert all(list(shown[name]) == list(own[name]) for name in ("<u>site</u>", "<s>note</s>"))
    assert list(shown.Chance.astype(float)) == list(plate.chance[plate.indices].round(2))
    morgan = GetMorganGenerator(radius=2, fpSize=2048)
    bits = {i: morgan.GetFingerprint(Chem.MolFromSmiles(text)) for i, text in own.smiles.items()}
    for pick, nearest, similarity in zip(plate.ids, shown["Nearest pick"], shown.Similarity):
        others = {i: DataStructs.TanimotoSimilarity(bits[pick], bits[i]) for i in bits if i != pick}
        assert others[nearest] == max(others.values()) and similarity == f"{others[nearest]:.2f}"
    assert soup.select(".left-out td")[1].text == "<b>161</b>"
    assert "At least 2 from each group, by <u>site</u>" in soup.dl.text


def test_markup_stays_text_and_nothing_is_fetched(soup):
    assert not soup(["b", "i", "u", "s", "em"]) and len(soup("script")) == 1
    links = [tag.get("src") or tag["href"] for tag in soup.select("[src], [href]")]
    assert all(link.startswith("data:") for link in links) and "url(" not in str(soup)
    shares = ElementTree.fromstring(base64.b64decode(soup.img["src"].split(",")[1]))
    assert {"<b>", "$\\x$ & 東"} <= set(shares.itertext()) and len(soup("img")) == 3


def test_only_a_guarantee_looks_like_one(plate, soup, no_plots):
    assert plate.level < 1 and spell(trust(plate)[0].text)[1:] in soup.select_one(".guarantee").text
    assert "90% interval" in soup.select_one(".estimate").text
    weak, unlevelled = select(CAL[:8], size=2), select(size=2, include=NEW.index[2:4])
    assert weak.level >= 1 and unlevelled.level is None
    for run in (weak, unlevelled):
        shown = parsed(run.to_html())
        assert (
            not shown.select(".guarantee") and shown.select_one(".none h2").text == "No guarantee"
        )


def test_an_empty_result_says_why(tmp_path):
    run = select(fdr=0.001)
    text = run.to_html(tmp_path / "empty.html", NEW)
    assert (tmp_path / "empty.html").read_text(encoding="utf-8") == text
    assert run.reason in parsed(text).select_one(".none").text
    assert not parsed(text).select(".picks, .guarantee, .estimate")


def test_a_notebook_needs_no_extra_and_keeps_its_styles(plate, no_plots, monkeypatch):
    monkeypatch.setitem(sys.modules, "rdkit.Chem.Draw.rdMolDraw2D", None)
    monkeypatch.setattr(page, "MOST_IN_NOTEBOOK", 5)
    shown = parsed(plate._repr_html_())
    assert not shown(["html", "img", "svg"]) and len(picks_of(shown)) == 5
    assert "the first 5 of 8 picks" in shown.text
    rules = re.findall(r"([^{}]+){", re.sub(r"/\*.*?\*/", "", shown.style.string))
    selectors = [part.strip() for rule in rules for part in rule.split(",")]
    assert selectors and all(s.startswith((".divsel-report", "@media")) for s in selectors)


def test_a_table_of_other_rows_is_refused(plate):
    for table in (NEW.reset_index(), NEW.drop(plate.ids[0]), NEW.to_numpy()):
        with pytest.raises(divsel.InputError, match="table"):
            plate.to_html(table=table)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["10", "9", "-1e3", "", "n.d.", ">30"], [10, 9, -1000, None, None, 30]),
        (["1,5", "10,25"], [1.5, 10.25]),
        (["1,500", "987"], [1500, 987]),
        ([0.123456, np.nan], [0.123456, None]),
        (["A1", "B2", "3"], None),
    ],
)
def test_numbers_sort_as_numbers(cells, numbers):
    keys = Column.of("x", cells, "{:.2f}").numbers
    assert (keys and [float(key) if key else None for key in keys]) == numbers


def test_drawings_keep_bonds_and_letters():
    ethanol, *others = drawings(["CCO", "no structure", "", None])
    assert sum(path.count("L") for path in ethanol.paths.values()) >= 2 and others == [None] * 3
    assert sorted(text for some in ethanol.letters.values() for *_, text in some) == ["H", "O"]


def test_the_map_of_a_big_library_shows_every_pick(plate, monkeypatch):
    monkeypatch.setattr(drawing, "MOST_MAPPED", 8)
    monkeypatch.setattr(drawing, "MOST_DECOMPOSED", 10)
    others, _, picked = plots.candidate_map(plate, Figure().subplots()).collections
    assert len(others.get_offsets()) == len(picked.get_offsets()) == 8


def test_the_command_writes_it(tmp_path, monkeypatch, no_plots):
    monkeypatch.chdir(tmp_path)
    CAL.to_csv("cal.csv")
    NEW.to_csv("new.csv")
    line = "select cal.csv new.csv --outcome good --prediction pred --smiles smiles --size 8"
    assert main([*line.split(), "--out", "picks.csv", "--report", "r.html"]) == 0
    shown = parsed((tmp_path / "r.html").read_bytes())
    assert list(picks_of(shown)["<em>id</em>"]) == list(pd.read_csv("picks.csv")["<em>id</em>"])
    assert len(shown("svg")) == 2 * 8  # each with its nearest measured compound
    assert main([*line.split(), "--report", "r.csv"]) == 2
