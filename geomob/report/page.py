"""Build one self-contained HTML page. Every piece of text is escaped on its way in."""

import base64
import io
from collections.abc import Callable, Iterable
from html import escape
from typing import NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import geomob
from geomob.files import AnyPath, check_output, staged
from geomob.written import Written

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
_END_OF_GRID = "</div>"


class Picture(NamedTuple):
    """A function of axes, and how a page shows it."""

    draw: Callable[[Axes], object]
    caption: str
    wide: bool
    fitted: bool

    def html(self) -> str:
        """Draw the picture, and embed it with its caption."""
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

    def __init__(self, title: str, credit: str | None = None, fitted: bool = True) -> None:
        self._title, self._fitted = escape(title), fitted
        self._credit = f" Credit: {escape(credit)}." if credit else ""
        self._parts: list[str | Picture] = [f"<h1>{self._title}</h1>"]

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

    def figure(self, draw: Callable[[Axes], object], caption: str, wide: bool = False) -> None:
        """Add a figure, which is drawn by ``write``. Those that follow each other share a grid."""
        if self._parts[-1] == _END_OF_GRID:
            self._parts.pop()
        else:
            self._parts.append('<div class="figures">')
        self._parts += [Picture(draw, caption, wide, wide or self._fitted), _END_OF_GRID]

    def write(self, path: AnyPath, overwrite: bool) -> Written:
        """Write the page, whole or not at all."""
        file = check_output(path, overwrite=overwrite, formats=(".html", ".htm"))
        head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        lines = [
            f'<!doctype html><html lang="en"><head>{head}<title>{self._title}</title>',
            f"<style>{_STYLE}</style></head><body>",
            *(part if isinstance(part, str) else part.html() for part in self._parts),
            f"<footer>Made with geomob {geomob.__version__}. This page holds no user ids, no "
            "tracks, and no mark or number that comes from under five real people."
            f"{self._credit}</footer></body></html>\n",
        ]
        with staged(file, overwrite=overwrite) as draft:
            draft.write_text("\n".join(lines), encoding="utf-8")
        return Written(file)
