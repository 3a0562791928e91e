"""Read back what a report holds."""

import base64
import gzip
import html
import json
import re

import numpy as np


def data_in(page):
    pieces = re.findall(r'<script type="application/gzip" id="(.+?)">(.*?)</script>', page)
    return {key: json.loads(gzip.decompress(base64.b64decode(text))) for key, text in pieces}


def maps_in(page):
    """Return each map's data, with its `ground` and `roads` filled in."""
    data = data_in(page)
    maps = [data[key] for key in re.findall(r'data-map="(.+?)"', page)]
    return [own | {name: data.get(own[name]) for name in ("ground", "roads")} for own in maps]


def answer_in(page):
    return html.unescape(re.search(r'<p class="answer">(.*?)</p>', page)[1])


def statuses_in(page):
    rows = re.findall(r'<tr><th>([^<]*)</th><td class="(\w+)">', page)
    return {html.unescape(name): status for name, status in rows}


def paths_of(packed):
    """Return the vertices of each path, in the plane's metres."""
    vertices = np.column_stack([packed["x"], packed["y"]]).cumsum(axis=0) * packed["step"]
    return np.split(vertices, np.cumsum(packed["vertices"])[:-1])
