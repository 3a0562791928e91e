"""Build one self-contained HTML page. Every piece of text is escaped on its way in."""

import base64
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape, unescape
from typing import TYPE_CHECKING, NamedTuple

import geopandas as gpd
import pandas as pd

import geomob
from geomob.files import FORMAT_VERSION, AnyPath, check_output, staged
from geomob.notices import CREDIT, IS_REAL, with_credits
from geomob.report.explorable.course import course_html
from geomob.report.explorable.embedding import Store, scripts, style
from geomob.report.explorable.map import MOST_ZONES, Ground
from geomob.report.explorable.measures import Measure
from geomob.report.inputs import Basis
from geomob.written import Written

if TYPE_CHECKING:  # Matplotlib is slow to import, and a page of maps may do without.
    from matplotlib.axes import Axes

FORMATS = (".html", ".htm")
REAL_PLACES = (
    "These places come from real people's records, and a report is for sharing. Use public zones."
)

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #222 }
body { max-width: 66rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #ddd }
p, ul { max-width: 46rem }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(19rem, 1fr)) }
.figures { gap: 1.5rem; margin-bottom: 1.5rem }
figure { margin: 0; max-width: 32rem } figure.wide { max-width: 54rem; grid-column: 1 / -1 }
img { width: 100% }
figcaption, footer { font-size: .875rem; color: #555 } footer { margin-top: 3rem }
table { border-collapse: collapse; margin: 1rem 0; font-variant-numeric: tabular-nums }
th, td { padding: .2rem .8rem; text-align: right; border-bottom: 1px solid #ddd }
th:first-child { text-align: left }
"""
_OF_FIVE = (
    "This page holds no user ids, no tracks, and no mark or number that comes from under five "
    "real people."
)
_FRAME = "width: 100%; height: 50rem; border: 0; background: #fff"
_END_OF_GRID = "</div>"
# The browser itself then refuses any request.
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:"


class Picture(NamedTuple):
    """A function of axes, and how a page shows it."""

    draw: Callable[["Axes"], object]
    caption: str
    wide: bool
    fitted: bool

    def html(self) -> str:
        """Draw the picture, and embed it with its caption."""
        from matplotlib.figure import Figure

        size, png = (9, 5.5) if self.wide else (4.4, 3.4), io.BytesIO()
        figure = Figure(size, layout="constrained" if self.fitted else None)
        self.draw(figure.subplots())
        if not self.fitted:
            figure.subplots_adjust(0.2, 0.17, 0.97, 0.94)
        figure.savefig(png, format="png", dpi=130, metadata={"Software": None})
        source, caption = base64.b64encode(png.getvalue()).decode(), escape(self.caption)
        return (
            f'<figure class="{"wide" * self.wide}">'
            f'<img src="data:image/png;base64,{source}" alt="{caption}">'
            f"<figcaption>{caption}</figcaption></figure>"
        )


class Page:
    """A report, added to from top to bottom. The ``credit`` is what its data are owed.

    Unless margins are ``fitted`` to the labels, those of narrow figures are fixed, and quick.
    """

    def __init__(
        self, title: str, credit: str | None = None, fitted: bool = True, assurance: str = _OF_FIVE
    ) -> None:
        self._assurance = assurance
        self._title, self._fitted = escape(title), fitted
        self._credits = [credit]
        self._parts: list[str | Picture] = [f"<h1>{self._title}</h1>"]
        self._in_notebook: list[str] = []  # the answer and the maps
        self._store, self._grounds = Store(), list[tuple[gpd.GeoDataFrame, Ground]]()

    def answer(self, text: str) -> None:
        """Say in two or three sentences what was found."""
        self._add_explorable(f'<p class="answer">{escape(text)}</p>')

    def section(self, heading: str, text: str = "") -> None:
        """Begin a section."""
        self._parts.append(
            f"<h2>{escape(heading)}</h2>" + (f"<p>{escape(text)}</p>" if text else "")
        )

    def note(self, text: str) -> None:
        """Add a paragraph."""
        self._parts.append(f"<p>{escape(text)}</p>")

    def items(self, lines: Iterable[str]) -> None:
        """Add a list."""
        self._parts.append("<ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines) + "</ul>")

    def table(self, table: pd.DataFrame) -> None:
        """Add a table whose cells are already formatted."""
        self._parts.append(table.to_html(border=0, index_names=False, escape=True))

    def figure(self, draw: Callable[["Axes"], object], caption: str, wide: bool = False) -> None:
        """Add a figure, which is drawn by ``write``. Those that follow each other share a grid."""
        if self._parts[-1] == _END_OF_GRID:
            self._parts.pop()
        else:
            self._parts.append('<div class="figures">')
        self._parts += [Picture(draw, caption, wide, wide or self._fitted), _END_OF_GRID]

    def map(
        self,
        zones: gpd.GeoDataFrame,
        measures: Sequence[Measure],
        caption: str,
        *,
        labels: Sequence[str] | None = None,
        roads: gpd.GeoDataFrame | None = None,
        road_measures: Sequence[Measure] = (),
        built: gpd.GeoDataFrame | None = None,
        focus: gpd.GeoSeries | None = None,
    ) -> None:
        """Add a map of polygons or points that zooms and pans, shaded by one measure at a time.

        Paper shows only the first measure. ``labels`` replace the zones' own under the pointer.
        ``roads`` are drawn in their order, ``built`` has a ``what`` and a ``label`` for each shape
        to draw on top, and the first view is of any ``focus``. Maps of one frame share its data.
        """
        if zones.attrs.get(IS_REAL):
            return self._add_explorable(f"<p>There is no map. {escape(REAL_PLACES)}</p>")
        if len(zones) > MOST_ZONES:
            return self._add_explorable(f"<p>There is no map of over {MOST_ZONES:,} zones.</p>")
        ground = next((own for frame, own in self._grounds if frame is zones), None)
        if ground is None:
            self._grounds.append((zones, ground := Ground(zones, labels, self._store)))
        self._credits += [*ground.credits, None if roads is None else roads.attrs.get(CREDIT)]
        self._add_explorable(ground.html(caption, measures, roads, road_measures, built, focus))

    def courses(self, tables: Mapping[str, pd.DataFrame]) -> None:
        """Chart each table's ``difference``, ``low`` and ``high`` in steps between its times."""
        charts = [course_html(*own, self._store) for own in tables.items()]
        self._parts.append(f'<div class="figures">{"".join(charts)}</div>')

    def inputs(self, rows: Iterable[Basis], checks: Iterable[str]) -> None:
        """Add the box of what was given, estimated or assumed, and of what has been checked."""
        self._parts.append('<aside class="inputs"><h2>What this rests on</h2><table>')
        self._parts += [
            f'<tr><th>{escape(name)}</th><td class="{escape(status)}">{escape(status)}</td>'
            f"<td>{escape(words)}</td></tr>"
            for name, status, words in rows
        ]
        self._parts.append("</table><h3>How far such results have been checked</h3>")
        self.items(checks)
        self._parts.append("</aside>")

    def _add_explorable(self, html: str) -> None:
        self._parts.append(html)
        self._in_notebook.append(html)

    def html(self, parts: Sequence[str | Picture] | None = None) -> str:
        """Return the whole page, or one of only some parts."""
        credit = with_credits({}, *self._credits).get(CREDIT)
        head = (
            '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
            f'<meta name="geomob-format-version" content="{FORMAT_VERSION}">'
        )
        if self._store.pieces:
            head += f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        lines = [
            f'<!doctype html><html lang="en"><head>{head}<title>{self._title}</title>',
            f"<style>{_STYLE}{style() if self._in_notebook else ''}</style></head><body>",
            *(part if isinstance(part, str) else part.html() for part in parts or self._parts),
            f"<footer>Made with geomob {geomob.__version__}. {escape(self._assurance)}"
            + (f" Credit: {escape(credit)}." if credit else "")
            + "</footer>",
            *self._store.html(),
            *(
                f'<script type="text/javascript">{script}</script>'
                for script in (scripts() if self._store.pieces else ())
            ),
            "</body></html>\n",
        ]
        return "\n".join(lines)

    def __repr__(self) -> str:
        return f"<Maps to show in a notebook: {unescape(self._title)}>"

    def _repr_html_(self) -> str:
        """Show the answer and the maps in a notebook, in a frame that keeps their script apart."""
        page = escape(self.html(self._in_notebook))
        return f'<iframe title="{self._title}" style="{_FRAME}" srcdoc="{page}"></iframe>'

    def write(self, path: AnyPath, overwrite: bool) -> Written:
        """Write the page, whole or not at all."""
        file, html = check_output(path, overwrite=overwrite, formats=FORMATS), self.html()
        with staged(file, overwrite=overwrite) as draft:
            draft.write_text(html, encoding="utf-8")
        return Written(file)
