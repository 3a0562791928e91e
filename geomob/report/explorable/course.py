"""A chart of a difference over time. BokehJS draws it, as Matplotlib takes seconds to."""

from html import escape

import pandas as pd

from geomob.report.explorable.embedding import Store


def course_html(caption: str, rows: pd.DataFrame, store: Store) -> str:
    """Store the ``difference``, ``low`` and ``high`` by local time. The last row only ends it."""
    times = pd.DatetimeIndex(rows.index).tz_localize(None).as_unit("ms").asi8
    steps = rows[:-1].fillna(0).assign(start=times[:-1], end=times[1:])
    return (
        f'<figure class="course" data-course="{store.keep(steps.to_dict("list"))}">'
        f'<div class="frame" role="img" aria-label="{escape(caption)}"><div class="plot"></div>'
        f"</div><figcaption>{escape(caption)}.</figcaption></figure>"
    )
