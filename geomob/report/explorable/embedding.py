"""What a page carries so that it needs no network: its scripts, its style and its data."""

import base64
import gzip
import hashlib
import json
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

# In this order. They share one scope.
_OUR_SCRIPTS = ("page.js", "layers.js", "names.js", "view.js", "map.js", "course.js")


def scripts() -> list[str]:
    """Return BokehJS, and our script. Bokeh itself is slow to import, and is not needed."""
    spec = find_spec("bokeh")
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("A report's maps need Bokeh. Run: pip install bokeh")
    folder = Path(spec.origin).parent / "server" / "static" / "js"
    theirs = [(folder / name).read_text("utf-8") for name in ("bokeh.min.js", "bokeh-api.min.js")]
    ours = [(files(__package__) / name).read_text("utf-8") for name in _OUR_SCRIPTS]
    return [*theirs, "\n".join(['"use strict";', *ours, "drawAll();"])]


def style() -> str:
    """Return the style of a page that has maps."""
    return (files(__package__) / "page.css").read_text("utf-8")


class Store:
    """A page's data, each piece once. It is packed, so no text in it can be taken for markup."""

    def __init__(self) -> None:
        self.pieces: dict[str, str] = {}

    def keep(self, content: object) -> str:
        """Store plain values, and return their id."""
        text = json.dumps(content, separators=(",", ":"), allow_nan=False).encode()
        key = "data-" + hashlib.sha256(text).hexdigest()[:16]
        if key not in self.pieces:
            self.pieces[key] = base64.b64encode(gzip.compress(text, 4, mtime=0)).decode()
        return key

    def html(self) -> list[str]:
        """Embed every piece."""
        tag = '<script type="application/gzip" id="{}">{}</script>'
        return [tag.format(*piece) for piece in self.pieces.items()]
