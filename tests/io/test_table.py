import pandas as pd
import pytest
from support import saved, squares

import geomob
from geomob.territory.territory import Territory


def test_a_frames_attrs_do_not_change_how_it_is_read():
    census = pd.DataFrame({"id": list("ABCD"), "population": ["1,234", "5", "6", "7"]})
    census.attrs = {"delimiter": ","}
    with pytest.raises(geomob.InputError, match="a decimal or a thousand"):
        geomob.add_relevance(squares(), census)


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_only_a_files_ids_are_mended(backend):
    trips = pd.DataFrame({"origin": ["7.0"], "destination": ["x"]})
    trips.to_csv("trips.csv", index=False)
    frame = trips.convert_dtypes(dtype_backend=backend)
    assert geomob.read_trips(frame)["origin"][0] == "7.0"
    assert geomob.read_trips("trips.csv")["origin"][0] == "7"


def test_each_part_of_a_folder_has_its_own_form():
    saved("origin,destination,flow\nA,B,1.234\n", "parts/a.csv")
    saved("origin;destination;flow\nA;B;1.234\n", "parts/b.csv")
    with pytest.raises(geomob.InputError, match=r"on line 2 of b\.csv, which may be a decimal"):
        geomob.read_trips("parts")


def test_a_pattern_for_the_date_serves_beside_a_clock_of_digits():
    name = saved("user,date,time,lon,lat\n1,13/01/2020,830,1,2\n1,13/01/2020,1215,1,2\n")
    times = geomob.read_visits(name, time_format="%d/%m/%Y")["time"]
    assert list(times.dt.strftime("%m-%d %H:%M")) == ["01-13 08:30", "01-13 12:15"]


def test_a_tile_id_names_zones_after_some_are_filtered_out():
    tiles = squares().rename_axis("tile_id").reset_index().iloc[[0, 1, 3]]
    assert list(Territory(tiles).ids) == ["A", "B", "D"]
