// Puts a map together from what map.py stored, and wires its menu and its slider.

const TOOLBAR_PX = 31;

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
    ...built.map((own) =>
      entry(own.title, own.colour, [`point ${own.marker}`, "line", ""][own.dimension]),
    ),
  ];
}

async function drawMap(figure) {
  const { measures, built, view, named_first, ...ids } = await load(figure.dataset.map);
  const ground = await load(ids.ground),
    roads = ids.roads && (await load(ids.roads));
  const frame = figure.querySelector(".frame");
  const plot = newPlot(view);
  // Knowing the size before Bokeh does saves drawing twice.
  let size = () => [frame.clientWidth, frame.clientHeight - TOOLBAR_PX];
  const colour = { field: "colour" },
    width = { field: "width" };

  if (ground.backdrop) addBackdrop(plot, ground.backdrop);
  const addRoads = () =>
    roads &&
    addLayer(plot, roads.lines, 1, {
      line_color: colour,
      line_width: width,
      line_cap: "round",
    });
  const count = ground.labels.length,
    edge = { fill_color: colour, line_color: "#6b6b6b" };
  // Roads lie under points, unless they are what the map is about.
  const isOfRoads = measures.some((own) => own.on_roads);
  let roadLayer = ground.is_points && !isOfRoads && addRoads();
  const zoneLayer = ground.is_points
    ? addLayer(plot, ground.zones, 0, {
        ...edge,
        size: width,
        hit_dilation: 1.6,
        line_alpha: 0.35,
        line_width: 0.5,
      })
    : addLayer(plot, ground.zones, 2, {
        ...edge,
        line_alpha: count > 1500 ? 0.15 : 0.4,
        line_width: 0.5,
      });

  // Where points crowd, those of the stronger classes are drawn again, on top.
  if (ground.is_points) {
    const glyph = zoneLayer.glyph.clone(),
      { data_source } = zoneLayer;
    glyph.size = { field: "top" };
    data_source.data.top = data_source.data.width.map(() => 0);
    plot.add_renderers(new Bokeh.GlyphRenderer({ data_source, glyph }));
  }

  const choice = element(
    "select",
    { ariaLabel: "What the map shows" },
    ...measures.map((own) => element("option", {}, own.title)),
  );
  const slider = element("input", { type: "range", min: 0, max: 23 }),
    clock = element("output");
  slider.value = measures.find((own) => own.values.length > 1)?.hour ?? 0;
  const hour = element("label", {}, "Hour", slider, clock);
  const title = measures.length > 1 ? choice : element("span", {}, measures[0]?.title ?? "");
  figure.querySelector(".controls").append(title, hour);
  const chosen = () => measures[choice.selectedIndex];
  const now = (rows) => rows[rows.length > 1 ? slider.value : 0];

  const describe = (labels, onRoads) => (row) => {
    const measure = chosen();
    if (measure?.on_roads !== onRoads) return onRoads ? null : [labels[row]];
    const value = now(measure.values)[row],
      blank = measure.classes[0].label;
    const isBlank = value === null || (value === 0 && measure.is_change);
    let text = isBlank ? blank : `${inWords(value, measure.is_change)} ${measure.unit}`.trim();
    if (value && now(measure.class_of)[row] == 0) text += ` (${blank})`;
    const details = measure.details.filter(([, rows]) => now(rows)[row] !== null);
    return [
      labels[row],
      `${measure.title}${hour.hidden ? "" : `, ${clock.value}`}: ${text}`,
      ...details.map(([name, rows]) => `${name}: ${inWords(now(rows)[row])}`),
    ];
  };
  const describers = new Map([[zoneLayer, describe(ground.labels, false)]]);
  const addAll = (some, isBand) =>
    some.forEach((own) => {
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
    const across =
      (frame.clientWidth * Math.sqrt(view[2] * view[3])) / (plot.x_range.end - plot.x_range.start);
    return Math.max(4, Math.min(14, (0.66 * across) / Math.sqrt(count))) || 6;
  };
  function paint(layer, onRoads, plain, widthOf) {
    const measure = chosen(),
      { data } = layer.data_source;
    const classOf = measure?.on_roads === onRoads && now(measure.class_of);
    for (let row = 0; row < data.colour.length; row++) {
      const own = classOf ? measure.classes[classOf[row]] : plain;
      data.colour[row] = own.colour;
      data.width[row] = widthOf(own.strength);
      if (data.top) data.top[row] = own.strength >= 0.5 ? data.width[row] : 0;
    }
    layer.data_source.change.emit();
  }
  function paintZones() {
    const usual = pointSize(),
      plain = { colour: ground.is_points ? "#00000000" : "#f1efe9", strength: -1 };
    paint(zoneLayer, false, plain, (strength) =>
      strength < 0 ? 0 : usual * (0.85 + 0.4 * strength),
    );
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
  choice.addEventListener("change", choose);
  slider.addEventListener("input", shade);
  fit(plot, view, size());
  choose();
  placeNames();
  measureScale();

  let timer;
  function settle() {
    placeNames();
    if (ground.is_points) paintZones();
  }
  for (const range of [plot.x_range, plot.y_range]) {
    range.change.connect(() => {
      hideReadout();
      measureScale();
      clearTimeout(timer);
      timer = setTimeout(settle, 120);
    });
  }
  await showIn(figure, plot);
  size = () => [plot.inner_width, plot.inner_height];
  fit(plot, view, size());
  for (const side of [plot.properties.inner_width, plot.properties.inner_height]) {
    side.change.connect(() => fit(plot, view, size()));
  }
}
