"""Draw docs/images/day.gif: a weekday of Tuscany's residents. Run it from the repository's root."""

import geopandas as gpd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb
from PIL import Image

import geomob

COLOURS = {
    "home": "#9db4cc",
    "work": "#d7301f",
    "school": "#1a9850",
    "other": "#f0a000",
    "travelling": "#000000",
}
LAND, BORDER = "#f6f2e8", "#ddd6c4"
MIDNIGHT = pd.Timestamp("2025-01-07", tz="Europe/Rome")
HOUR = pd.Timedelta(hours=1)

zones = geomob.read_tessellation("sample_data/tuscany.shp", relevance="population")
visits = geomob.simulate(zones, "daily", agents=4_000, hours=52, seed=1)
points = gpd.points_from_xy(visits["lon"], visits["lat"], crs=4326).to_crs(zones.crs)
xy = np.column_stack([points.x, points.y])
arrives = ((visits["time"] - MIDNIGHT) / HOUR).to_numpy()
leaves = arrives + (visits["duration"] / HOUR).to_numpy()
has_next = (visits["user"] == visits["user"].shift(-1)).to_numpy()
activities = visits["activity"].to_numpy()

figure = plt.figure(figsize=(4.8, 4.8), dpi=100)
ax = figure.add_axes((0, 0, 1, 1))
zones.plot(ax=ax, color=LAND, edgecolor=BORDER, linewidth=0.4)
ax.set_axis_off()
dots = {
    name: ax.scatter([], [], s=5, color=colour, linewidths=0, label=name)
    for name, colour in COLOURS.items()
}
ax.legend(loc="lower left", frameon=False, markerscale=3, handletextpad=0, borderaxespad=0)
clock = figure.text(0.97, 0.94, "", ha="right", size=15)
figure.text(0.99, 0.01, "ISTAT, Openpolis and GeoNames, CC BY 4.0", ha="right", size=7)

# One palette for all frames keeps the colours steady and the file small.
shades = [*COLOURS.values(), LAND, BORDER, "white", "#555555", "#aaaaaa"]
palette = Image.new("P", (1, 1))
palette.putpalette([round(255 * part) for shade in shades for part in to_rgb(shade)])

frames = []
for minute in range(4 * 60, 24 * 60, 15):
    now = minute / 60
    staying = (arrives <= now) & (now < leaves)
    for name in COLOURS:
        dots[name].set_offsets(xy[staying & (activities == name)])
    left = np.flatnonzero(has_next & (leaves <= now) & (now < np.roll(arrives, -1)))
    done = (now - leaves[left]) / (arrives[left + 1] - leaves[left])
    dots["travelling"].set_offsets(xy[left] + done[:, None] * (xy[left + 1] - xy[left]))
    clock.set_text(f"Tuesday {minute // 60:02}:{minute % 60:02}")
    figure.canvas.draw()
    frame = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")
    frames.append(frame.quantize(palette=palette, dither=Image.Dither.NONE))

# Beginning at 08:00 gives a busy picture to viewers that show only the first frame.
frames = frames[16:] + frames[:16]
frames[0].save("docs/images/day.gif", save_all=True, append_images=frames[1:], duration=160, loop=0)
