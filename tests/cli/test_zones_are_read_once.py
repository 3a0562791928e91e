import pyogrio
import pytest

ZONES, CALLS = "sample_data/tuscany.shp", "sample_data/simulated_calls.csv.gz"


@pytest.mark.parametrize(
    "line",
    [
        f"tessellate {ZONES} --size-km 30 -o out.parquet",
        f"simulate {ZONES} --agents 2 --hours 2 -o out.csv",
        f"flows {ZONES} --model radiation -o out.csv",
        f"flows {CALLS} --zones {ZONES} -o out.csv",
    ],
)
def test_a_command_reads_its_zones_once(command, monkeypatch, line):
    read, files = pyogrio.read_dataframe, []

    def watched(file, **options):
        files.append(file)
        return read(file, **options)

    monkeypatch.setattr(pyogrio, "read_dataframe", watched)
    assert command(f"{line} --relevance population").code == 0
    assert len(files) == 1
