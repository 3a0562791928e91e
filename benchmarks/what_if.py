"""A what-if with its map, against one run with its map."""

import tempfile
import time

from harness import SAMPLE_DATA, sample, show

import geomob

SETTINGS = {"agents": 100_000, "seed": 1}
SCENARIOS = {
    "A factory in Pontedera": geomob.load_scenario(SAMPLE_DATA / "factory.toml"),
    "A lockdown everywhere": geomob.Scenario([geomob.Change(kind="stay_home", share=0.8)]),
}


def best_times(work):
    """Return the least seconds on the clock and of the processor, in four runs."""
    times = []
    for _ in range(4):
        began, used = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - began, time.process_time() - used))
    return tuple(map(min, zip(*times, strict=True)))


def main(file):
    zones = sample("tuscany.shp")

    def compare(scenario):
        result = geomob.what_if(zones, "daily", scenario, **SETTINGS)
        geomob.write_what_if(file, result, overwrite=True)

    alone, alone_cpu = best_times(
        lambda: geomob.simulate_to_files(zones, "daily", output=file, overwrite=True, **SETTINGS)
    )
    show("One run of 100,000 Tuscans for a week, with its map: seconds", alone)
    show("  CPU seconds", alone_cpu)
    for name, scenario in SCENARIOS.items():
        both, both_cpu = best_times(lambda scenario=scenario: compare(scenario))
        show(f"{name}: seconds", both)
        show("  CPU seconds", both_cpu)
        show("  times one run", both / alone, at_most=2.5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(f"{folder}/map.gpkg")
