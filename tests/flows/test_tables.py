import json
from pathlib import Path

import pandas as pd
import pyogrio
import pytest

import geomob


@pytest.mark.parametrize(
    "text",
    [
        "origin,destination,flow\n01,2,1000\n01,2,200\n2,01,0.5\n",
        "Commuters\n\nTrips;From;TO\n1.200;01;2\n;;\n0,5;2;01\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    Path("f.csv").write_text(text)
    assert geomob.read_flows("f.csv").to_numpy().tolist() == [["01", "2", 1200], ["2", "01", 0.5]]


def test_ids_that_a_spreadsheet_has_formatted_are_whole_again():
    Path("f.csv").write_text('origin,destination,flow\n"36,001",36005.0,"1,200"\n')
    assert geomob.read_flows("f.csv").to_numpy().tolist() == [[36001, 36005, 1200]]


def test_the_command_fits_a_table_and_draws_it(command, tuscany, qgis_python):
    truth = geomob.generate_flows(
        tuscany.set_index("code"), geomob.Gravity(exponent=1.5, constraint="doubly")
    )
    geomob.write_table("commuters.csv", truth)
    line = "flows commuters.csv --zones sample_data/tuscany.shp --model gravity --constraint doubly"
    assert "exponent=1.5," in command(f"{line} -o fitted.csv").text
    assert list(pd.read_csv("fitted.csv")) == ["origin", "destination", "flow"]
    assert geomob.common_part(truth, geomob.read_flows("fitted.csv")) > 0.9999

    assert command(f"{line} --id code --flow-lines 50 -o fitted.gpkg").code == 0
    assert pyogrio.read_dataframe("fitted.gpkg", layer="flows")["flow"].max() == pytest.approx(
        truth["flow"].max(), rel=1e-4
    )
    assert json.loads(
        qgis_python(Path(__file__).parents[1] / "maps/describe_in_qgis.py", "fitted.gpkg")
    )["flows"]["painted"]
    with pytest.raises(geomob.InputError, match="only its busiest"):
        geomob.read_flows("fitted.gpkg")
