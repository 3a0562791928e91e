"""Does a heavy-tailed relevance emerge by itself in collective EPR? Draws the manual's figure."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from harness import sample

import geomob

AGENTS = 20_000


def visits_by_place(zones, model):
    counts = np.zeros(len(zones))
    for batch in geomob.simulate_batches(zones, model, agents=AGENTS, seed=1):
        counts += np.bincount(zones.index.get_indexer(batch["location"]), minlength=len(zones))
    return counts


def main():
    italy = sample("italy_places.csv")
    even = italy.assign(relevance=1.0)
    curves = {"equal relevance (d-EPR)": visits_by_place(even, geomob.DensityEPR())}
    for hours in (168, 12, 2, 0.5, 0.1):
        curves[f"collective, every {hours:g} h"] = visits_by_place(
            italy, geomob.CollectiveEPR(refresh_hours=hours)
        )
    curves["real population"] = italy["relevance"].to_numpy()

    figure, ax = plt.subplots(figsize=(6.4, 4.2), layout="constrained")
    colours = ["grey", *plt.cm.Blues(np.linspace(0.35, 1, 5)), "#d55e00"]
    for (name, counts), colour in zip(curves.items(), colours, strict=True):
        ordered = np.sort(counts)[::-1] / counts.mean()
        ax.loglog(ordered, np.arange(1, len(ordered) + 1) / len(ordered), label=name, color=colour)
        top = ordered[: len(ordered) // 100].sum() / ordered.sum()
        likeness = italy["relevance"].corr(italy.assign(counts=counts)["counts"], method="spearman")
        print(
            f"{name:<28}top 1%: {top:.1%}, greatest: {ordered[0]:.0f} × mean, rank correlation "
            f"with population: {likeness:.2f}"
        )
    ax.set(
        xlabel="Visits or people at a place, over the mean",
        ylabel="Share of places with as many",
        xlim=(0.03, None),
    )
    ax.legend(frameon=False, fontsize="small")
    figure.savefig(Path(__file__).parent.parent / "docs/images/collective.png", dpi=110)


if __name__ == "__main__":
    main()
