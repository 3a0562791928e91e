import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyogrio
import pytest
from matplotlib.figure import Figure
from support import on_equator

import geomob

pytestmark = pytest.mark.rough


def test_the_command_writes_a_map_and_a_report_with_no_ids_scripts_or_links(command):
    calls = pd.read_csv("sample_data/simulated_calls.csv.gz")
    calls.rename(columns={"caller": "<script>"}).to_csv("SIM001.csv", index=False)
    assert command("analyze SIM001.csv --user 1 --method em -o r.gpkg --report r.html").code == 0
    page = re.sub(r'src="data:[^"]+"', "", Path("r.html").read_text(encoding="utf-8"))
    assert "250 people" in page
    assert not re.search(r"SIM\d|<script|src=|href=|http", page)
    people = pyogrio.read_dataframe("r.gpkg", layer="people")
    assert list(people["kind"] == "returner") == list(people["p_returner"] > 0.5)


@pytest.mark.usefixtures("blank_pictures")
def test_the_report_states_its_sample_filters_parameters_seed_and_version(command):
    flags = "--min-visits 150 -k 3 --weight dwell --seed 7 --report r.html"
    assert command(f"analyze sample_data/simulated_calls.csv.gz {flags}").code == 0
    page = Path("r.html").read_text(encoding="utf-8")
    kept = (pd.read_csv("sample_data/simulated_calls.csv.gz")["caller"].value_counts() >= 150).sum()
    for words in (
        f"Sample: {kept} people",
        f"Left out {250 - kept} people with under 150 visits",
        "k = 3. Locations are weighted by dwell",
        "Seed: 7",
        f"Version: geomob {geomob.__version__}",
    ):
        assert words in page


def test_the_map_shows_no_group_under_five():
    crowd, few = [[0, 0, 1]] * 20, [[300, 300, 301]] * 4
    ax = geomob.figures.home_map(geomob.analyze(on_equator(*crowd, *few)), Figure().subplots())
    places, homes = (layer.get_offsets() for layer in ax.collections)
    assert (len(places), len(homes)) == (2, 1)
    assert np.ptp(ax.get_xlim()) < 100


@pytest.mark.usefixtures("blank_pictures")
def test_no_text_from_the_records_reaches_either_report(visits):
    marked = visits.assign(
        user="secret " + visits["user"].astype(str),
        location="secret " + visits["location"].astype(str),
        secret="secret",
    )
    marked.attrs = {"notes": ["secret"], "source": "secret.csv", "public_notes": ["Read it all."]}
    zones = (
        geomob.visited_places(marked, min_people=1)
        .rename_axis("secret")
        .assign(secret_name="secret")
    )
    pages = []
    for result in (geomob.analyze(marked, zones), geomob.compare(marked, [marked, "epr"], zones)):
        geomob.write_report("r.html", result, overwrite=True)
        pages.append(re.sub(r'src="data:[^"]+"', "", Path("r.html").read_text(encoding="utf-8")))
    assert "secret" not in "".join(pages)
    assert "Read it all." in pages[0]


@pytest.mark.parametrize("flags", ["--tracks 5 -o p.csv", "--flow-lines 5 --report r.html"])
def test_a_maps_options_are_refused_without_a_map(command, flags):
    done = command(f"analyze sample_data/simulated_calls.csv.gz {flags}")
    assert done.code == 1
    assert f"{flags.split()[0]} applies only to a map" in done.text


def test_those_seen_only_days_apart_are_not_said_to_stay_put():
    visits = on_equator(*[[1, 9]] * 5, hours=[0, 99] * 5)
    lines = geomob.headlines(geomob.analyze(visits, weight="dwell"))
    assert "5 of them move, but have a known dwell" in " ".join(lines)
