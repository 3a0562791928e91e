"""Flow models on Italy's places, and their scores on your own commuting table.

python benchmarks/flows.py [FLOWS ZONES ID RELEVANCE]
"""

import sys
import tempfile

from harness import GEOMOB, SAMPLE_DATA, run_process, show

import geomob


def on_italy():
    with tempfile.TemporaryDirectory() as folder:
        command = [*GEOMOB, "flows", SAMPLE_DATA / "italy_places.csv", "--relevance", "population"]
        command += ["-o", f"{folder}/flows.parquet", "--overwrite", "--model"]
        for model in ("gravity", "radiation"):
            for way in (["--sample"], ["--min-flow", "1"]):
                seconds, gigabytes = run_process(*command, model, *way)
                show(f"{model} {' '.join(way)}: seconds", seconds)
                show("  peak GB", gigabytes, at_most=2)


def scores(flows, zones, id, relevance):
    observed, zones = (
        geomob.read_flows(flows),
        geomob.read_tessellation(zones, id=id, relevance=relevance),
    )
    models = [
        geomob.fit_gravity(observed, zones, constraint=constraint, decay=decay)
        for constraint in ("doubly", "singly", "none")
        for decay in ("power", "exponential")
    ]
    for model in [*models, geomob.Radiation()]:
        modelled = geomob.generate_flows(zones, model, observed=observed)
        print(f"{geomob.common_part(observed, modelled):.3f}  {model}")
    print("Likeliest:", geomob.fit_gravity(observed, zones, constraint="doubly").decay)


if __name__ == "__main__":
    scores(*sys.argv[1:]) if sys.argv[1:] else on_italy()
