"""The flow models' scores on your own commuting table.

python benchmarks/flows.py FLOWS ZONES ID RELEVANCE
"""

import sys

import geomob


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
    scores(*sys.argv[1:])
