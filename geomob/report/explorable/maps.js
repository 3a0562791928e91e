// Hands each map's data to BokehJS, and wires its controls. Text reaches the page only as text
// nodes or on the canvas, and never as markup.
"use strict";
(() => {
  const isTouch = matchMedia("(pointer: coarse)").matches;
  const FONT = "sans-serif", NAME_PX = 13, MOST_NAMES = 70, TOOLBAR_PX = 31;
  const LAND = "#fbfaf7", SEA = "#e2ecf3";
  const loaded = new Map();

  function load(id) {
    if (!loaded.has(id)) {
      const text = atob(document.getElementById(id).textContent);
      const bytes = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
      const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
      loaded.set(id, new Response(stream).json());
    }
    return loaded.get(id);
  }

  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  // The reverse of Plane.packed. Bokeh parts the paths of one shape by NaN.
  function unpacked({ step, paths, vertices, x, y }) {
    const xs = [], ys = [];
    let path = 0, vertex = 0, east = 0, north = 0;
    for (const count of paths) {
      const ownX = [], ownY = [];
      for (const end = path + count; path < end; path++) {
        if (ownX.length) ownX.push(NaN), ownY.push(NaN);
        for (const last = vertex + vertices[path]; vertex < last; vertex++) {
          ownX.push((east += x[vertex]) * step), ownY.push((north += y[vertex]) * step);
        }
      }
      xs.push(ownX), ys.push(ownY);
    }
    return { xs, ys };
  }

  // Draws points, lines or polygons. `look` may name the columns that shade() fills.
  function addLayer(plot, packed, dimension, look) {
    const { xs, ys } = unpacked(packed), field = (name) => ({ field: name });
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
    return addLayer(plot, shapes, dimension, [
      { marker, size: marker == "circle" ? 9 : 15, fill_color: colour, line_color: "white" },
      { ...line, line_width: 3 },
      { ...line, line_width: 2.5, fill_color: colour, fill_alpha: 0.15 },
    ][dimension]);
  }

  // Returns the function that picks the names for the present view: each in turn, if it has room.
  function addNames(plot, size, [places, roads], first) {
    const names = Object.fromEntries(
      Object.entries(places).map(([column, own]) => [column, own.concat(roads?.[column] ?? [])]),
    );
    const noNames = () => ({ x: [], y: [], text: [], style: [] });
    const source = new Bokeh.ColumnDataSource({ data: noNames() });
    const look = {
      x: { field: "x" }, y: { field: "y" }, text: { field: "text" }, text_color: "#1a1a1a",
      text_font: { value: FONT }, text_font_size: { value: `${NAME_PX}px` },
      text_font_style: { field: "style" }, text_align: "center", text_baseline: "middle",
    };
    const halo = { text_outline_color: "rgba(255,255,255,0.9)", text_outline_width: 3 };
    for (const glyph of [new Bokeh.Text({ ...look, ...halo }), new Bokeh.Text(look)]) {
      plot.add_renderers(new Bokeh.GlyphRenderer({ data_source: source, glyph }));
    }
    const ruler = element("canvas").getContext("2d"), widths = [];
    ruler.font = `${NAME_PX}px ${FONT}`;
    const leading = first.map((text) => names.text.indexOf(text));
    const order = [...leading, ...names.text.keys()];
    return () => {
      const { x_range, y_range } = plot, [inner_width, inner_height] = size();
      const perMetre = inner_width / (x_range.end - x_range.start);
      const data = noNames(), taken = [];
      const most = Math.min(MOST_NAMES, (inner_width * inner_height) / 14000);
      for (const i of order) {
        if (taken.length >= most) break;
        const x = (names.x[i] - x_range.start) * perMetre, y = (names.y[i] - y_range.start) * perMetre;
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
        data.x.push(names.x[i]), data.y.push(names.y[i] + lift), data.text.push(names.text[i]);
        data.style.push(needsRoom ? "italic" : "normal");
      }
      source.data = data;
    };
  }

  // Mercator's metres shrink towards the poles, so the bar measures those at the view's middle.
  function addScaleBar(plot, radius) {
    const range = new Bokeh.Range1d({ start: 0, end: 1 }), { x_range, y_range } = plot;
    plot.add_layout(new Bokeh.ScaleBar({
      range, unit: "m", location: "bottom_left", bar_length: 0.15, margin: 6, padding: 5, label_standoff: 2,
      background_fill_alpha: 0.75, border_line_color: null, label_text_font_size: "12px",
    }));
    return () => {
      const stretch = Math.cosh((y_range.start + y_range.end) / 2 / radius);
      range.end = (x_range.end - x_range.start) / stretch;
    };
  }

  // The page scrolls past a map. The wheel needs Ctrl, and a finger needs the pan tool.
  function newPlot([x, y, width, height]) {
    const pan = new Bokeh.PanTool(), zoom = { factor: 0.4 };
    const wheel = new Bokeh.WheelZoomTool({ modifiers: { ctrl: true }, speed: 1 / 300 });
    const range = (middle, side) =>
      new Bokeh.Range1d({ start: middle - side / 2, end: middle + side / 2 });
    return new Bokeh.Plot({
      x_range: range(x, width), y_range: range(y, height), sizing_mode: "stretch_both",
      min_border: 0, outline_line_color: null, background_fill_color: LAND,
      lod_threshold: 12000, toolbar_location: "above", reset_policy: "standard",
      toolbar: new Bokeh.Toolbar({
        logo: null, active_scroll: wheel, active_drag: isTouch ? null : pan,
        tools: [pan, wheel, new Bokeh.ZoomInTool(zoom), new Bokeh.ZoomOutTool(zoom), new Bokeh.ResetTool()],
      }),
    });
  }

  // Shows all of the first view, with a metre as long one way as the other.
  function fit(plot, [x, y, width, height], [across, down]) {
    const perPixel = Math.max(width / across, height / down);
    if (!isFinite(perPixel)) return;
    for (const [range, middle, pixels] of [[plot.x_range, x, across], [plot.y_range, y, down]]) {
      const start = middle - (perPixel * pixels) / 2, end = middle + (perPixel * pixels) / 2;
      range.setv({ start, end, reset_start: start, reset_end: end });
    }
  }

  const inWords = (value, isSigned) =>
    value.toLocaleString("en", { signDisplay: isSigned ? "exceptZero" : "auto" });

  function legendOf(measure, built) {
    const entry = (label, colour, className = "") => {
      const swatch = element("i", { className });
      swatch.style.background = colour;
      return element("span", {}, swatch, label);
    };
    const used = new Set();
    for (const row of measure?.class_of ?? []) for (const own of row) used.add(own);
    const classes = (measure?.classes ?? []).filter((_, i) => used.has(i));
    return [
      ...classes.map((own) => entry(own.label, own.colour, measure.on_roads ? "line" : "")),
      ...built.map((own) => entry(own.title, own.colour, [`point ${own.marker}`, "line", ""][own.dimension])),
    ];
  }

  // Shows the lines that the topmost of some layers has for the shape under the pointer.
  function addReadout(plot, frame, describers) {
    const readout = frame.querySelector(".readout"), layers = [...describers.keys()];
    const hide = () => (readout.hidden = true);
    function show({ sx, sy }) {
      const lines = layers.map((layer) => {
        const row = layer.data_source.inspected.indices.at(-1);
        return row === undefined ? null : describers.get(layer)(row);
      }).findLast(Boolean);
      if (!lines) return hide();
      readout.replaceChildren(...lines.map((line) => element("div", {}, line)));
      readout.hidden = false;
      const left = Math.min(sx + 12, frame.clientWidth - readout.offsetWidth);
      const above = sy - readout.offsetHeight - 12;
      readout.style.left = `${Math.max(left, 0)}px`;
      readout.style.top = `${above < 0 ? sy + 20 : above}px`;
    }
    // A finger does not hover, so what it taps stays until the next touch.
    const hover = (_, { geometry }) => isFinite(geometry.sx) && show(geometry);
    const tap = (_, { geometries }) => queueMicrotask(() => show(geometries));
    const unseen = { renderers: layers, visible: false };
    const tapping = new Bokeh.TapTool({ ...unseen, behavior: "inspect", callback: { execute: tap } });
    plot.add_tools(new Bokeh.HoverTool({ ...unseen, tooltips: null, callback: { execute: hover } }), tapping);
    frame.addEventListener("pointerdown", hide);
    frame.addEventListener("pointerleave", (event) => event.pointerType != "touch" && hide());
    return hide;
  }

  async function draw(figure) {
    const { measures, built, view, named_first, ...ids } = await load(figure.dataset.map);
    const ground = await load(ids.ground), roads = ids.roads && (await load(ids.roads));
    const frame = figure.querySelector(".frame");
    const plot = newPlot(view);
    // Knowing the size before Bokeh does saves drawing twice.
    let size = () => [frame.clientWidth, frame.clientHeight - TOOLBAR_PX];
    const colour = { field: "colour" }, width = { field: "width" };

    if (ground.backdrop) {
      const { land, lakes, sea: [left, bottom, right, top] } = ground.backdrop;
      plot.add_layout(new Bokeh.BoxAnnotation({
        left, bottom, right, top, level: "image", fill_color: SEA, fill_alpha: 1, line_color: null,
      }));
      addLayer(plot, land, 2, { fill_color: LAND, line_color: LAND });
      addLayer(plot, lakes, 2, { fill_color: SEA, line_color: null });
    }
    const addRoads = () => roads && addLayer(plot, roads.lines, 1, {
      line_color: colour, line_width: width, line_cap: "round",
    });
    const count = ground.labels.length, edge = { fill_color: colour, line_color: "#6b6b6b" };
    // Roads lie under points, unless they are what the map is about.
    const isOfRoads = measures.some((own) => own.on_roads);
    let roadLayer = ground.is_points && !isOfRoads && addRoads();
    const zoneLayer = ground.is_points
      ? addLayer(plot, ground.zones, 0, { ...edge, size: width, hit_dilation: 1.6, line_alpha: 0.35, line_width: 0.5 })
      : addLayer(plot, ground.zones, 2, { ...edge, line_alpha: count > 1500 ? 0.15 : 0.4, line_width: 0.5 });

    const choice = element("select", { ariaLabel: "What the map shows" },
      ...measures.map((own) => element("option", {}, own.title)));
    const slider = element("input", { type: "range", min: 0, max: 23 }), clock = element("output");
    slider.value = measures.find((own) => own.values.length > 1)?.hour ?? 0;
    const hour = element("label", {}, "Hour", slider, clock);
    const title = measures.length > 1 ? choice : element("span", {}, measures[0]?.title ?? "");
    figure.querySelector(".controls").append(title, hour);
    const chosen = () => measures[choice.selectedIndex];
    const now = (rows) => rows[rows.length > 1 ? slider.value : 0];

    const describe = (labels, onRoads) => (row) => {
      const measure = chosen();
      if (measure?.on_roads !== onRoads) return onRoads ? null : [labels[row]];
      const value = now(measure.values)[row], blank = measure.classes[0].label;
      const isBlank = value === null || (value === 0 && measure.is_change);
      let text = isBlank ? blank : `${inWords(value, measure.is_change)} ${measure.unit}`.trim();
      if (value && now(measure.class_of)[row] == 0) text += ` (${blank})`;
      const details = measure.details.filter(([, rows]) => now(rows)[row] !== null);
      return [
        labels[row], `${measure.title}${hour.hidden ? "" : `, ${clock.value}`}: ${text}`,
        ...details.map(([name, rows]) => `${name}: ${inWords(now(rows)[row])}`),
      ];
    };
    const describers = new Map([[zoneLayer, describe(ground.labels, false)]]);
    const addAll = (some, isBand) => some.forEach((own) => {
      const layer = addBuilt(plot, own, isBand);
      if (own.dimension < 2) describers.set(layer, (row) => [own.labels[row]]);
    });
    const isBand = (own) => isOfRoads && own.carries_traffic;
    addAll(built.filter(isBand), true);
    roadLayer ||= addRoads();
    addAll(built.filter((own) => own.dimension && !isBand(own)));
    if (roads) describers.set(roadLayer, describe(roads.labels, true));
    addAll(built.filter((own) => !own.dimension));
    const hideReadout = addReadout(plot, frame, describers);
    const placeNames = addNames(plot, () => size(), [ground.names, roads?.names], named_first);
    const measureScale = addScaleBar(plot, ground.radius);

    // Points grow as the view closes in, up to about the room that each has.
    const pointSize = () => {
      const across = (frame.clientWidth * Math.sqrt(view[2] * view[3])) / (plot.x_range.end - plot.x_range.start);
      return Math.max(4, Math.min(14, (0.66 * across) / Math.sqrt(count))) || 6;
    };
    function paint(layer, onRoads, plain, widthOf) {
      const measure = chosen(), { data } = layer.data_source;
      const classOf = measure?.on_roads === onRoads && now(measure.class_of);
      for (let row = 0; row < data.colour.length; row++) {
        const own = classOf ? measure.classes[classOf[row]] : plain;
        data.colour[row] = own.colour, data.width[row] = widthOf(own.strength);
      }
      layer.data_source.change.emit();
    }
    function paintZones() {
      const usual = pointSize(), plain = { colour: ground.is_points ? "#00000000" : "#f1efe9", strength: -1 };
      paint(zoneLayer, false, plain, (strength) => (strength < 0 ? 0 : usual * (0.85 + 0.4 * strength)));
    }
    function shade() {
      hour.hidden = !(chosen()?.values.length > 1);
      clock.value = `${slider.value.padStart(2, "0")}:00`;
      paintZones();
      if (roads) paint(roadLayer, true, { colour: "#55555566", strength: 0 }, (own) => 0.7 + 5 * own);
      hideReadout();
    }
    function choose() {
      figure.querySelector(".legend").replaceChildren(...legendOf(chosen(), built));
      shade();
    }
    choice.addEventListener("change", choose), slider.addEventListener("input", shade);
    fit(plot, view, size());
    choose(), placeNames(), measureScale();

    let timer;
    function settle() {
      placeNames();
      if (ground.is_points) paintZones();
    }
    for (const range of [plot.x_range, plot.y_range]) {
      range.change.connect(() => {
        hideReadout(), measureScale(), clearTimeout(timer), (timer = setTimeout(settle, 120));
      });
    }
    const shown = await Bokeh.Plotting.show(plot, figure.querySelector(".plot"));
    await shown.ready;
    size = () => [plot.inner_width, plot.inner_height];
    fit(plot, view, size());
    for (const side of [plot.properties.inner_width, plot.properties.inner_height]) {
      side.change.connect(() => fit(plot, view, size()));
    }

    // Paper has another width, and Bokeh would not redraw in time. So it gets a copy.
    addEventListener("beforeprint", () => {
      const { canvas } = shown.export("png"), copy = element("canvas");
      const top = (canvas.height * (frame.clientHeight - plot.inner_height)) / frame.clientHeight;
      copy.width = canvas.width, copy.height = canvas.height - top;
      copy.getContext("2d").drawImage(canvas, 0, -top);
      frame.querySelector(":scope > canvas")?.remove();
      frame.append(copy);
    });
    figure.plot = plot;
    figure.classList.add("drawn");
  }

  // In a notebook the page lies in a frame, which should be as tall as it is.
  if (window.frameElement) {
    new ResizeObserver(() => {
      frameElement.style.height = `${document.documentElement.offsetHeight + 4}px`;
    }).observe(document.documentElement);
  }
  document.querySelector("figure.map figcaption").append(element("span", { className: "hint" }, isTouch
    ? " Tap for values, and pinch to zoom. To drag a map, press its first button."
    : " Point for values, drag to move, and zoom with the buttons or Ctrl and the wheel."));
  (async () => {
    for (const figure of document.querySelectorAll("figure.map")) await draw(figure);
  })();
})();
