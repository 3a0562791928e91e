"""A million agents, and millions of unsorted records and trips. Needs about 25 GB of disk, here."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from harness import GEOMOB, SAMPLE_DATA, run_process, sample, show

import geomob

PEOPLE, SLICES, RECORDS_PER_SLICE = 400_000, 50, 10


def write_unsorted_records(path):
    """Write slice after slice in which everybody has a few records, each slice shuffled."""
    italy, rng, writer = sample("italy_places.csv"), np.random.default_rng(1), None
    homes = italy.sample(PEOPLE, replace=True, weights="relevance", random_state=1).index
    for day in range(SLICES):
        visits = geomob.simulate(
            italy, geomob.DensityEPR(), starts=homes, steps=RECORDS_PER_SLICE - 1, seed=day,
            start_time=np.datetime64("2025-01-01") + 2 * day,
        )  # fmt: skip
        table = pa.Table.from_pandas(visits.drop(columns="duration")).take(
            rng.permutation(len(visits))
        )
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    writer.close()


def write_twenty_million(folder):
    """Write 20 million shuffled records in Tuscany, and as many trips, as Parquet and as CSV."""
    visits = geomob.simulate(
        sample("tuscany.shp"), geomob.DensityEPR(), agents=100_000, steps=199, seed=1
    )
    order = np.random.default_rng(1).permutation(len(visits))
    records = pa.Table.from_pandas(visits.drop(columns="duration"))
    start, end = records.take(order - 1 + (order == 0)), records.take(order)
    trips = {"end_time": end["time"]}
    for word, rows in (("start", start), ("end", end)):
        trips |= {f"{word}_{name}": rows[name] for name in ("location", "lon", "lat")}
    for name, table in (("records", end), ("trips", pa.table(trips))):
        pq.write_table(table, folder / f"{name}.parquet")
        pyarrow.csv.write_csv(table, folder / f"{name}.csv")


def count_flows(folder):
    zones = ["--zones", SAMPLE_DATA / "tuscany.shp", "--id", "code"]
    output = ["-o", folder / "flows.parquet", "--overwrite"]
    cases = [
        (f"{kind}.{suffix}", label, flags)
        for kind in ("records", "trips")
        for suffix in ("parquet", "csv")
        for label, flags in (("", []), (", by zone and hour", [*zones, "--every", "1h"]))
    ]
    cases.append(("records.parquet", ", occupancy", [*zones, "--occupancy"]))
    for name, label, flags in cases:
        seconds, gigabytes = run_process(*GEOMOB, "flows", folder / name, *flags, *output)
        show(f"Flows of 20 million rows in {name}{label}: seconds", seconds)
        show("  peak GB", gigabytes, at_most=1.5)


def main(folder):
    simulate = [
        *GEOMOB,
        "simulate",
        SAMPLE_DATA / "italy_places.csv",
        "--relevance",
        "population",
        "--overwrite",
    ]
    to_map = [*simulate, "-o", folder / "italy.gpkg", "--agents"]
    run_process(*to_map, "10")
    tenth, (seconds, gigabytes) = run_process(*to_map, "100000")[0], run_process(*to_map, "1000000")
    show("A million agents to a GeoPackage: seconds", seconds)
    show("  peak GB", gigabytes, at_most=2)
    show("  times as long as 100,000", seconds / tenth, at_most=11)

    seconds, gigabytes = run_process(*simulate, "--dataset", folder / "run", "--agents", "100000")
    show("100,000 agents to a dataset: seconds", seconds)
    show("  peak GB", gigabytes)
    show("  GB on disk", sum(part.stat().st_size for part in (folder / "run").iterdir()) / 1e9)

    write_unsorted_records(folder / "records.parquet")
    outputs = ["-o", folder / "people.gpkg", "--report", folder / "report.html"]
    seconds, gigabytes = run_process(*GEOMOB, "analyze", folder / "records.parquet", *outputs)
    show("200 million unsorted records to a map and a report: seconds", seconds)
    show("  peak GB", gigabytes, at_most=4)

    write_twenty_million(folder)
    count_flows(folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix=".geomob-", dir=".") as scratch:
        main(Path(scratch))
