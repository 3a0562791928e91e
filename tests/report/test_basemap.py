import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.path import Path

from geomob.geo.projection import from_degrees, local_projection
from geomob.report.charts.basemap import draw_land, draw_scale_bar


def drawn(lon, lat, km):
    ax, plane = Figure().subplots(), local_projection("laea", lon, lat)
    ax.set(xlim=(-km, km), ylim=(-km, km))
    draw_land(ax, plane, lon, lat)
    return ax, plane


@pytest.mark.parametrize(
    ("view", "ashore", "at_sea"),
    [
        ((11, 43, 300), (11.3, 43.5), (11, 41.5)),
        ((180, -17, 400), (178, -17.8), (179.5, -19.6)),
        ((179, 67, 500), (-177, 67.3), (-177, 69.8)),
        ((0, 88, 3000), (-40, 75), (0, 85)),
        ((-70, -30, 12_000), (20, 5), (-25, -20)),  # The far side of the globe is in China.
    ],
)
def test_land_is_paler_than_the_sea_anywhere_on_the_globe(view, ashore, at_sea):
    ax, plane = drawn(*view)
    canvas = FigureCanvasAgg(ax.figure)
    canvas.draw()
    xy = np.column_stack(from_degrees(*np.transpose([ashore, at_sea]), plane)) / 1000
    column, row = ax.transData.transform(xy).astype(int).T
    assert list(np.asarray(canvas.buffer_rgba())[-row, column, 0]) == [0xF6, 0xE2]


def test_no_coast_runs_along_180_degrees():
    coast = drawn(180, 67, 300)[0].patches[-1].get_path()
    x, y = coast.vertices.T
    is_inland = (np.abs(x) < 1) & (np.abs(y) < 100)
    assert is_inland.any() and (coast.codes[is_inland] == Path.MOVETO).all()


def test_the_open_sea_has_a_round_scale_bar_and_no_land():
    ax = drawn(-30, 30, 130)[0]
    draw_scale_bar(ax)
    assert not ax.patches
    assert ax.artists[0].txt_label.get_text() == "50 km"
    assert ax.artists[0].size_bar.get_children()[0].get_width() == 50
