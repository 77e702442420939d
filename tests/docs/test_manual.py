"""The manual's examples run, its links lead somewhere, and its reference is complete."""

import re
import runpy
import shlex
import tomllib
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases import recipe
from support import prices
from typer.main import get_command

import tailfan
from tailfan.cli import app
from tailfan.recipes.catalogue import NAMES

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```|^(    [^\n]*)", re.M | re.S)
ELSEWHERE = re.compile(r"^fetch |yahoo:|--scheduler|scheduler=|MeanRisk")  # Yahoo, a cluster or another library.
SHARES = ("FSR.JO", "SOL.JO")


def examples(page):
    """A page's Python blocks and commands, in order, each with its language."""
    found = []
    for language, fenced, indented in BLOCK.findall(page.read_text("utf-8")):
        lines = re.findall(r"^ *tailfan (.*)", (fenced or indented).replace("\\\n", ""), re.M)
        found += [(language, fenced)] if language == "python" else [("sh", line) for line in lines]
    return [(language, text) for language, text in found if not ELSEWHERE.search(text)]


def simulated(name, start):
    """The table for a file that an example names, with most of its history before `start`."""

    def bars(symbols, days, after, intraday=False):
        first = pd.Timestamp(start) - pd.offsets.BDay(days - after)
        return prices(symbols, days, len(name), intraday, first)

    stem = name.split(".")[0]
    if "min" in name:
        return bars(["SPY"], 44, 2, intraday=True).query("date.dt.minute == 0")
    if stem == "positions":
        return pd.DataFrame({"symbol": SHARES, "value": [1e6, -4e5]})
    if stem == "events":
        return bars(SHARES, 500, 40).iloc[::21][["date", "symbol"]].assign(kind="earnings")
    if stem in ("prices", "jse"):
        return bars(SHARES, 500, 40)
    if stem in ("VIX", "cpi", "rate-decisions", "usdzar"):
        return bars(["X"], 600, 40)[["date", "close"]].assign(close=lambda rows: rows["close"] / 5)
    return bars([stem], 500, 40)


@pytest.fixture
def small(monkeypatch):
    """Cut every built-in model down, and fit in this process."""
    for name, cut in {name: recipe(name) for name in NAMES}.items():
        monkeypatch.setattr(f"tailfan.recipes.{NAMES[name]}.{name.replace('-', '_')}", lambda cut=cut: cut)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")


def prepared(line):
    """A line's arguments, after writing the files that it reads. Long work is cut short."""
    arguments = shlex.split(line, comments=True)
    given = dict(pairwise(arguments))
    start = given.get("--start", "2019-01-01")
    for before, argument in pairwise(arguments):
        if before != "--out" and (found := re.search(r"[\w./-]+(\.csv(\.gz)?|/)(?=@|$)", argument)):
            path = Path(found[0] + "prices.csv" * found[0].endswith("/"))
            path.parent.mkdir(exist_ok=True)
            simulated(path.name, start).to_csv(path, index=False)
    if "--load" in given and not Path(given["--load"]).exists():
        tailfan.forecast(arguments[1], horizon=[1, 10], save=given["--load"])
    if "--ledger" in given and "--load" not in given:
        tailfan.forecast(simulated("prices.csv", start).groupby("symbol").head(-30), ledger=given["--ledger"])
    if arguments[:2] == ["reproduce", "intraday"]:
        return [*arguments, "--start", start]
    return [*arguments, "--trials", "2"] if arguments[0] == "tune" else arguments


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, command, small):
    frame, points = simulated("prices.csv", "2019-01-01"), np.random.default_rng(0).normal(size=(60, 2))
    frame.to_csv("prices.csv", index=False)
    names = {"__name__": __name__, "tailfan": tailfan, "pandas": pd, "frame": frame}
    names |= {"X": points, "X_new": points[:5], "y": np.clip(0.12 * np.sin(2 * points[:, 0]), -0.1, 0.1)}
    for language, text in examples(page):
        if language == "python":
            exec(text, names)
        else:
            status, printed, messages = command(*prepared(text))
            assert status == 0 and printed, f"tailfan {text}\n{messages}"


def test_the_example_of_an_own_model_runs(capsys, small):
    runpy.run_path(str(ROOT / "examples" / "own_model.py"))
    assert "mine's 95% range held 9" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def commands(group, prefix=""):
    for name, command in group.commands.items():
        yield from commands(command, f"{name} ") if hasattr(command, "commands") else [(prefix + name, command)]


def flags(command):
    return {flag for one in command.params for flag in (*one.opts, *one.secondary_opts) if flag.startswith("--")}


def test_the_reference_names_every_command_option_function_and_extra():
    text, top = (ROOT / "docs" / "reference.md").read_text("utf-8"), get_command(app)

    def named(heading):
        return set(re.findall(r"--[a-z-]+[a-z]", text.split(heading)[1].split("\n#")[0]))

    assert flags(top) <= named("# Reference")
    for name, command in commands(top):
        assert flags(command) <= named(f"### `{name} ") | named("## Shared options"), name
    real = set().union(flags(top), ["--help"], *(flags(command) for _, command in commands(top)))
    assert set(re.findall(r"--[a-z][a-z-]+", text)) <= real
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    assert [name for name in (*tailfan.__all__, *extras) if not re.search(rf"\| `{name}[`(]", text)] == []
