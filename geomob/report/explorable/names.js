// The names on a map.

const FONT = "sans-serif",
  NAME_PX = 13,
  MOST_NAMES = 70;

// Returns the function that picks the names for the present view: each in turn, if it has room.
function addNames(plot, size, [places, roads], first) {
  const names = Object.fromEntries(
    Object.entries(places).map(([column, own]) => [column, own.concat(roads?.[column] ?? [])]),
  );
  const noNames = () => ({ x: [], y: [], text: [], style: [] });
  const source = new Bokeh.ColumnDataSource({ data: noNames() });
  const look = {
    x: { field: "x" },
    y: { field: "y" },
    text: { field: "text" },
    text_color: "#1a1a1a",
    text_font: { value: FONT },
    text_font_size: { value: `${NAME_PX}px` },
    text_font_style: { field: "style" },
    text_align: "center",
    text_baseline: "middle",
  };
  const halo = { text_outline_color: "rgba(255,255,255,0.9)", text_outline_width: 3 };
  for (const glyph of [new Bokeh.Text({ ...look, ...halo }), new Bokeh.Text(look)]) {
    plot.add_renderers(new Bokeh.GlyphRenderer({ data_source: source, glyph }));
  }
  const ruler = element("canvas").getContext("2d"),
    widths = [];
  ruler.font = `${NAME_PX}px ${FONT}`;
  const leading = first.map((text) => names.text.indexOf(text));
  const order = [...leading, ...names.text.keys()];
  return () => {
    const { x_range, y_range } = plot,
      [inner_width, inner_height] = size();
    const perMetre = inner_width / (x_range.end - x_range.start);
    const data = noNames(),
      taken = [];
    const most = Math.min(MOST_NAMES, (inner_width * inner_height) / 14000);
    for (const i of order) {
      if (taken.length >= most) break;
      const x = (names.x[i] - x_range.start) * perMetre,
        y = (names.y[i] - y_range.start) * perMetre;
      if (x < 0 || x > inner_width || y < NAME_PX || y > inner_height - NAME_PX) continue;
      const half = (widths[i] ??= ruler.measureText(names.text[i]).width) / 2;
      const needsRoom = names.room[i] >= 0;
      if (x < half || x > inner_width - half) continue;
      if (y < 50 && x - half < 0.22 * inner_width) continue; // The scale bar is there.
      if (needsRoom && names.room[i] * perMetre < 3 * half && !leading.includes(i)) continue;
      const meets = (own) =>
        Math.abs(own.x - x) < own.half + half + 18 && Math.abs(own.y - y) < 2.4 * NAME_PX;
      if (taken.some(meets)) continue;
      taken.push({ x, y, half });
      const lift = leading.includes(i) ? NAME_PX / perMetre : 0; // so as not to hide its zone
      data.x.push(names.x[i]);
      data.y.push(names.y[i] + lift);
      data.text.push(names.text[i]);
      data.style.push(needsRoom ? "italic" : "normal");
    }
    source.data = data;
  };
}
