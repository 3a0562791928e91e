"""Fixtures for the tests, and the names that the docstring examples use."""

import gc
import os
from pathlib import Path

# Between the small steps of a fit, idle threads spin, on cores that other tests could use.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# GDAL would clear 100 MB of memory for each tiny extract of OpenStreetMap.
os.environ.setdefault("OSM_MAX_TMPFILE_SIZE", "1")
# A subprocess must import this copy too. For an installed one, numba would compile all again.
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])
)

import hypothesis
import matplotlib.pyplot as plt
import pytest

import geomob

SAMPLE_DATA = Path(__file__).parent / "sample_data"

gc.set_threshold(1_500_000)  # As the command does, and for its reason.
plt.switch_backend("agg")
hypothesis.settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=25, database=None
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="Ignore the marker `rough`.")


@pytest.fixture(scope="session")
def tuscany():
    return geomob.read_tessellation(SAMPLE_DATA / "tuscany.shp", relevance="population")


@pytest.fixture(scope="session")
def italy():
    return geomob.read_tessellation(SAMPLE_DATA / "italy_places.csv", relevance="population")


@pytest.fixture(scope="session")
def visits(tuscany):
    return geomob.simulate(tuscany, geomob.DensityEPR(), agents=100, steps=199, seed=1)


@pytest.fixture(scope="session")
def survey():
    return geomob.read_survey(
        SAMPLE_DATA / "simulated_trips.csv.gz", SAMPLE_DATA / "simulated_people.csv.gz"
    )


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Run each test in an empty folder from which sample_data/ can be reached."""
    (tmp_path / "sample_data").symlink_to(SAMPLE_DATA)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(autouse=True)
def _example_names(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        zones, visits = request.getfixturevalue("tuscany"), request.getfixturevalue("visits")
        doctest_namespace.update(geomob=geomob, zones=zones.copy(), visits=visits.copy())
        doctest_namespace.update(survey=request.getfixturevalue("survey"))
    yield
    plt.close("all")
