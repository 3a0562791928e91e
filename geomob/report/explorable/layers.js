// A map's shapes, as Bokeh's glyphs.

const LAND = "#fbfaf7",
  SEA = "#e2ecf3";

// The reverse of Plane.packed. Bokeh parts the paths of one shape by NaN.
function unpacked({ step, paths, vertices, x, y }) {
  const xs = [],
    ys = [];
  let path = 0,
    vertex = 0,
    east = 0,
    north = 0;
  for (const count of paths) {
    const ownX = [],
      ownY = [];
    for (const end = path + count; path < end; path++) {
      if (ownX.length) {
        ownX.push(NaN);
        ownY.push(NaN);
      }
      for (const last = vertex + vertices[path]; vertex < last; vertex++) {
        ownX.push((east += x[vertex]) * step);
        ownY.push((north += y[vertex]) * step);
      }
    }
    xs.push(ownX);
    ys.push(ownY);
  }
  return { xs, ys };
}

// Draws points, lines or polygons. `look` may name the columns that shade() fills.
function addLayer(plot, packed, dimension, look) {
  const { xs, ys } = unpacked(packed),
    field = (name) => ({ field: name });
  const data = dimension ? { xs, ys } : { x: xs.map((x) => x[0]), y: ys.map((y) => y[0]) };
  const place = Object.fromEntries(Object.keys(data).map((name) => [name, field(name)]));
  Object.assign(data, { colour: xs.map(() => "#ccc"), width: xs.map(() => 1) });
  const glyph = new Bokeh[["Scatter", "MultiLine", "Patches"][dimension]]({ ...place, ...look });
  const source = new Bokeh.ColumnDataSource({ data });
  const layer = new Bokeh.GlyphRenderer({ data_source: source, glyph });
  plot.add_renderers(layer);
  return layer;
}

// A band is wide and pale, so that the traffic can be drawn along it.
function addBuilt(plot, { shapes, dimension, colour, marker }, isBand) {
  const line = { line_color: colour, line_cap: "round", line_join: "round" };
  if (isBand) return addLayer(plot, shapes, 1, { ...line, line_width: 13, line_alpha: 0.6 });
  if (dimension == 1) addLayer(plot, shapes, 1, { ...line, line_color: "white", line_width: 5 });
  return addLayer(
    plot,
    shapes,
    dimension,
    [
      { marker, size: marker == "circle" ? 9 : 15, fill_color: colour, line_color: "white" },
      { ...line, line_width: 3 },
      { ...line, line_width: 2.5, fill_color: colour, fill_alpha: 0.15 },
    ][dimension],
  );
}

function addBackdrop(plot, { land, lakes, sea: [left, bottom, right, top] }) {
  plot.add_layout(
    new Bokeh.BoxAnnotation({
      left,
      bottom,
      right,
      top,
      level: "image",
      fill_color: SEA,
      fill_alpha: 1,
      line_color: null,
    }),
  );
  addLayer(plot, land, 2, { fill_color: LAND, line_color: LAND });
  addLayer(plot, lakes, 2, { fill_color: SEA, line_color: null });
}
