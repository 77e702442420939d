"""Every report in a headless browser, and what else users see of a result."""

import csv
import os
import shutil
from contextlib import contextmanager

import pandas as pd
import pytest
from cases import recipe
from playwright.sync_api import expect, sync_playwright
from plotly.graph_objects import Figure
from support import prices

import tailfan
from tailfan.report.page import Page, Section, render

# Names that a browser, a spreadsheet or a file system would act on.
SYMBOLS = ("</script><script>alert(1)</script>", "=1+1", "../../<img src=x onerror=alert(1)>")
COMMANDS = ("forecast", "inspect", "backtest", "risk", "trade", "daily", "intraday")
DRAWN = """() => [...document.querySelectorAll(".plot")].every(
    (plot) => plot.closest("[hidden]") || plot.querySelector(".main-svg[viewBox] :is(.trace path, .hm image)"))"""


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Every command's result for those symbols, and the folder that holds a folder of files for each."""
    root = tmp_path_factory.mktemp("reports") / "deep" / "down"
    daily, quick = prices(SYMBOLS, days=400), {"jobs": 1}
    held = dict(zip(SYMBOLS, (1e6, -4e5, 2e5), strict=True))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("tailfan.api.intraday_study.named", recipe)
        results = {
            "forecast": tailfan.forecast(daily, model="har", out=root / "forecast" / "forecast.csv", **quick),
            "inspect": tailfan.inspect(daily),
            "backtest": tailfan.backtest(daily, model="har,garch", horizon="1,5", out=root / "backtest", **quick),
            "risk": tailfan.risk(daily, model="har", positions=held, start="2019-06-01", out=root / "risk", **quick),
            "trade": tailfan.trade(root / "backtest", out=root / "trade"),
            "daily": tailfan.reproduce("daily", daily, model="gp", out=root / "daily", **quick),
            "intraday": tailfan.reproduce(
                "intraday",
                prices(SYMBOLS[:2], days=50, intraday=True),
                start="2018-03-01",
                out=root / "intraday",
                **quick,
            ),
        }
    for name in ("forecast", "inspect"):
        results[name].report(root / name / "report.html")
    return results, root


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])


@contextmanager
def opened(browser, path, width=1200):
    """A report with its charts drawn, which must not complain, raise a dialog or ask for another file."""
    page, events = browser.new_page(viewport={"width": width, "height": 800}, offline=True), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
    page.goto(path.as_uri())
    drawn(page)
    yield page
    page.close()
    assert events == []


def drawn(page):
    for _ in range(300):
        if page.evaluate(DRAWN):
            return
        page.wait_for_timeout(100)
    pytest.fail("a chart was not drawn")


@pytest.mark.parametrize("name", COMMANDS)
def test_a_report_draws_its_charts_on_a_phone_and_keeps_symbols_as_text(browser, made, name):
    with opened(browser, made[1] / name / "report.html", width=390) as page:
        assert page.locator(".plot:visible").count() > 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        text = page.inner_text("body")
        assert SYMBOLS[0] in text and "Settings and versions" in text
        assert page.locator("img").count() == 0
        page.select_option("#picker", label=SYMBOLS[1])
        drawn(page)
        assert page.locator(".symbol:visible figcaption").first.inner_text().startswith(f"{SYMBOLS[1]}: ")


def test_a_fan_shows_the_forecast_zooms_and_fits_the_paper(browser, made):
    rows = made[0]["forecast"].to_frame().query("symbol == @SYMBOLS[1]")
    with opened(browser, made[1] / "forecast" / "report.html") as page:
        page.get_by_role("cell", name=SYMBOLS[1]).first.click()
        drawn(page)
        plot = page.locator(".symbol:visible .plot").first
        times, upper = plot.evaluate("(plot) => [plot._fullData[1].x, [...plot._fullData[1].y]]")
        assert list(pd.to_datetime(times[1:])) == list(rows["target"])
        assert upper[1:] == pytest.approx(list(rows["q0.975"]), rel=1e-6)

        plot.scroll_into_view_if_needed()
        box, whole = plot.bounding_box(), plot.evaluate("(plot) => plot.layout.xaxis.range")
        page.mouse.move(box["x"] + 300, box["y"] + 100)
        page.mouse.down()
        page.mouse.move(box["x"] + 700, box["y"] + 200, steps=3)
        page.mouse.up()
        first, last = plot.evaluate("(plot) => plot.layout.xaxis.range")
        assert whole[0] < first < last < whole[1]

        # Printing lays the page out anew without redrawing its charts.
        page.emulate_media(media="print")
        fitted = """(plot) => {
            document.body.style.width = "600px";
            return plot.querySelector(".nsewdrag").getBoundingClientRect().right - plot.getBoundingClientRect().left;
        }"""
        assert 500 < plot.evaluate(fitted) <= 600


def test_a_long_table_is_sorted_by_value_searched_and_shown_whole(browser, tmp_path):
    table = pd.DataFrame(
        {"name": [f"S{n}" for n in range(150)], "value": ["", *(f"{n * 9:,}" for n in range(-9, 140))]}
    )
    (path := tmp_path / "page.html").write_text(render(Page("A", [], [Section("B", tables=[table])])), "utf-8")
    with opened(browser, path) as page:
        rows = page.locator("tbody tr:visible")
        expect(rows).to_have_count(100)
        for first in ("-81", "1,251"):
            page.click("th:text('value')")
            expect(rows.first.locator("td").last).to_have_text(first)
        page.fill("input", " s14")
        expect(rows).to_have_count(11)
        page.fill("input", "")
        page.click("button")
        expect(rows).to_have_count(150)
        expect(rows.last).to_have_text("S0")


def test_symbols_stay_text_in_spreadsheets_and_steer_no_path(made):
    root = made[1]
    files = [path for path in root.parents[1].rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {root / name for name in COMMANDS}
    texts = [path.read_text("utf-8") for path in files if path.suffix == ".csv"]
    cells = {cell for text in texts for row in csv.reader(text.splitlines()) for cell in row}
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith("=")]


@pytest.mark.parametrize("name", COMMANDS)
def test_a_result_shows_in_a_notebook_and_plots(made, name):
    result = made[0][name]
    html = result._repr_html_()
    assert "<table" in html and "<script" not in html and "<img" not in html
    assert isinstance(figure := result.plot(), Figure) and figure.data


def test_past_fans_open_from_the_close_and_reach_the_forecast(made):
    result = made[0]["backtest"]
    _, upper, *_, close = result.page().symbols[SYMBOLS[1]][0].charts[0]["data"]
    last = result.to_frame().query("symbol == @SYMBOLS[1] and model == 'har'").tail(2)
    assert list(upper["x"][-3:]) == [close["x"][-1], *last["target"]]
    assert list(upper["y"][-3:]) == pytest.approx([close["y"][-1], *last["q0.975"]])
    assert list(upper["x"][::3]) == list(close["x"][::-5][:12][::-1])
