"""Measure reports of 3,764 zones and of 49,000 roads: python benchmarks/reports.py DATA.

DATA holds commuting_toronto/ and traffic_cambridgeshire/. Add "zones" or "roads" for only those.
It needs Playwright, and chromium on the PATH.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from harness import GEOMOB, run_process, show
from playwright.sync_api import sync_playwright

SCENARIO = '[[change]]\nkind = "stay_home"\nshare = 0.3\n'


def seconds_to_draw(file):
    """Time from opening a page until all its maps are drawn, with the network off."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_context(offline=True).new_page()
        began = time.perf_counter()
        tab.goto(file.as_uri())
        tab.locator("figure:not(.drawn)").last.wait_for(state="detached")
        tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return time.perf_counter() - began


def measure(name, command, folder):
    """Set a command that writes its map beside one that writes the report too."""
    report = folder / "report.html"
    plain = [*GEOMOB, *command, "--seed", "1", "--overwrite", "-o", folder / "map.gpkg"]
    pairs = [
        [run_process(*plain, *more)[0] for more in ([], ["--report", report])] for _ in range(2)
    ]
    without, with_report = map(min, zip(*pairs, strict=True))
    show(f"{name}: seconds with no report", without)
    show(f"{name}: share of that which the report adds", with_report / without - 1, at_most=0.5)
    show(f"{name}: MB", report.stat().st_size / 1e6, at_most=10)
    show(f"{name}: seconds to draw", min(seconds_to_draw(report) for _ in range(2)), at_most=3)


if __name__ == "__main__":
    data = Path(sys.argv[1])
    county = data / "traffic_cambridgeshire"
    regions = {
        "zones": [data / "commuting_toronto/zones.gpkg", "--relevance", "workers"],
        "roads": [county / "zones.gpkg", "--relevance", "population", "--hours", "24"],
    }
    regions["roads"] += ["--roads", county / "roads.parquet"]
    with tempfile.TemporaryDirectory() as scratch:
        (scenario := Path(scratch, "scenario.toml")).write_text(SCENARIO)
        for name in sys.argv[2:] or regions:
            zones, *flags = *regions[name], "--jobs", "jobs", "--model", "daily"
            measure(f"simulate, many {name}", ["simulate", zones, *flags], Path(scratch))
            measure(f"what-if, many {name}", ["what-if", zones, scenario, *flags], Path(scratch))
