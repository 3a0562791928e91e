"""The reports in real Chromium, with the network off."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from reports_support import maps_in
from support import districts, lines, outline, saved

import geomob
from geomob.report.explorable.measures import Measure
from geomob.report.page import Page

pytestmark = pytest.mark.rough

NASTY = "</script><img src=x onerror=alert(1)> @{x} $$x^2$$ <!-- ${1} \"' &amp;"
# The middle of the view is in the second zone, and just north of the road.
ZONES = districts(West=(0, 0, 3, 4), Middle=(3, 0, 6, 4), East=(6, 0, 9, 4))
ZONES = ZONES.rename({"Middle": NASTY}).rename_axis("name").assign(jobs=[1, 30, 1])
ROADS = lines(
    [(0, 1), (1.5, 1)], [(1.5, 1), (7.5, 1)], [(7.5, 1), (9, 1)], name=f"Via {NASTY}", kmh=50
)
RUN = {"agents": 600, "hours": 24, "seed": 1, "jobs": "jobs"}
PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def opened(browser):
    """Open a file. The test fails on any request, dialog, warning or error."""
    faults, contexts = [], []

    def open_file(name, **device):
        contexts.append(browser.new_context(offline=True, **device))
        tab, address = contexts[-1].new_page(), Path(name).absolute().as_uri()
        tab.on("request", lambda own: own.url == address or faults.append(own.url))
        tab.on("console", lambda own: own.type in ("error", "warning") and faults.append(own.text))
        tab.on("pageerror", lambda event: faults.append(event))
        tab.on("dialog", lambda own: (faults.append(own.message), own.dismiss()))
        tab.goto(address)
        expect(tab.locator("figure:not(.drawn)")).to_have_count(0, timeout=60_000)
        return tab

    yield open_file
    for context in contexts:
        context.close()
    assert faults == []


def point_at(figure, north=0.0):
    """Move the mouse to the middle of a map, or so many metres north of that."""
    figure.locator(".frame").scroll_into_view_if_needed()
    box, height = (
        figure.locator(".plot").bounding_box(),
        figure.evaluate("f => f.plot.inner_height"),
    )
    pixels = north * figure.evaluate("f => f.plot.inner_width") / width_of(figure)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] - height / 2 - pixels
    figure.page.mouse.move(x + 1, y)
    figure.page.mouse.move(x, y)


def width_of(figure):
    return figure.evaluate("f => f.plot.x_range.end - f.plot.x_range.start")


def names_on(figure):
    return figure.evaluate("f => f.plot.renderers.at(-1).data_source.data.text")


def write_simulation():
    geomob.simulate_to_files(ZONES, "daily", report="r.html", roads=ROADS, **RUN)


def write_what_if():
    scenario = geomob.Scenario([geomob.Change(kind="stay_home")], name=NASTY)
    geomob.write_report("r.html", geomob.what_if(ZONES, "daily", scenario, roads=ROADS, **RUN))


def write_access():
    result = geomob.accessibility(geomob.Region(ZONES, roads=ROADS), to="jobs", mode="car")
    geomob.write_report("r.html", result)


@pytest.mark.parametrize("write", [write_simulation, write_what_if, write_access])
def test_a_report_zooms_answers_the_pointer_and_moves_the_hour(write, opened):
    write()
    tab, maps = opened("r.html"), maps_in(Path("r.html").read_text("utf-8"))
    assert len(maps) == tab.locator("figure.map").count() > 0
    for figure, data in zip(tab.locator("figure.map").all(), maps, strict=True):
        measure, readout = data["measures"][0], figure.locator(".readout div")
        if measure["on_roads"]:
            point_at(figure, north=1000 - data["view"][1])
            expect(readout.first).to_have_text(f"Via {NASTY}")
            continue
        point_at(figure)
        expect(readout.first).to_have_text(NASTY)
        if len(measure["values"]) > 1:
            colours = set()
            for hour in (1, 11):
                figure.locator("input").fill(str(hour))
                colours.add(figure.evaluate("f => f.plot.renderers[0].data_source.data.colour[1]"))
            point_at(figure)
            expect(readout.nth(1)).to_contain_text(f"11:00: {measure['values'][11][1]:+,.0f}")
            assert len(colours) == 2

    figure = tab.locator("figure.map").first
    point_at(figure)
    before, top = width_of(figure), tab.evaluate("scrollY")
    tab.keyboard.down("Control")
    tab.mouse.wheel(0, -120)
    tab.keyboard.up("Control")
    tab.wait_for_timeout(200)
    assert (zoomed := width_of(figure)) < 0.9 * before
    tab.mouse.wheel(0, 120)  # With no key, the wheel is the page's.
    tab.wait_for_timeout(300)
    assert width_of(figure) == zoomed and tab.evaluate("scrollY") > top
    assert tab.locator("img[src=x]").count() == 0


def test_names_multiply_on_zooming_and_the_scale_is_true_at_sixty_north(opened):
    page, zones = Page(NASTY), outline(9, 59, 12, 61)
    page.map(zones, [Measure(NASTY, [1], NASTY, details={NASTY: [2]})], NASTY)
    page.write("r.html", False)
    tab = opened("r.html")
    figure = tab.locator("figure.map")
    assert tab.title() == NASTY == figure.locator(".controls span").inner_text()
    bar = figure.evaluate("f => f.plot.center.find(own => own.type == 'ScaleBar').range.end")
    assert bar == pytest.approx(width_of(figure) * np.cos(np.radians(60)), 0.005)
    across, down = figure.evaluate("f => [f.plot.inner_width, f.plot.inner_height]")
    height = figure.evaluate("f => f.plot.y_range.end - f.plot.y_range.start")
    assert width_of(figure) / across == pytest.approx(height / down)

    first = names_on(figure)
    for _ in range(3):
        figure.get_by_title("Zoom In").click()
    tab.wait_for_timeout(600)
    assert "Oslo" in first and len(set(names_on(figure)) - set(first)) > 5


def test_a_phone_scrolls_past_a_map_and_taps_it_and_paper_has_it(opened):
    write_what_if()
    tab = opened("r.html", **PHONE)
    assert tab.evaluate("document.documentElement.scrollWidth") == 360
    figure = tab.locator("figure.map").first
    figure.locator(".frame").tap()
    expect(figure.locator(".readout div").first).to_have_text(NASTY)

    box, top = figure.locator(".frame").bounding_box(), tab.evaluate("scrollY")
    touch, y = tab.context.new_cdp_session(tab), box["y"] + box["height"] - 60
    for kind, up in [("Start", 0), *(("Move", 20 * step) for step in range(1, 8)), ("End", None)]:
        points = [] if up is None else [{"x": 180, "y": y - up}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    tab.wait_for_timeout(300)
    assert tab.evaluate("scrollY") > top + 50

    assert tab.pdf().startswith(b"%PDF")
    colours = figure.locator(".frame > canvas").evaluate(
        "c => new Set(new Uint32Array(c.getContext('2d')"
        ".getImageData(0, 0, c.width, c.height).data.buffer)).size"
    )
    assert colours > 20


def test_a_notebooks_output_draws_by_itself(opened):
    visits = geomob.simulate(ZONES, "daily", **RUN)
    saved(f'<meta charset="utf-8">{geomob.explore(visits, ZONES)._repr_html_()}', "cell.html")
    tab = opened("cell.html")
    figures = tab.frame_locator("iframe").locator("figure.drawn")
    expect(figures).to_have_count(3, timeout=60_000)
    assert NASTY not in tab.locator("body").inner_text()
    assert tab.locator("iframe").bounding_box()["height"] > 3 * 600
