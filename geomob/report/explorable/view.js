// A map's tools, its scale and the values under the pointer.

// Mercator's metres shrink towards the poles, so the bar measures those at the view's middle.
function addScaleBar(plot, radius) {
  const range = new Bokeh.Range1d({ start: 0, end: 1 }),
    { x_range, y_range } = plot;
  plot.add_layout(
    new Bokeh.ScaleBar({
      range,
      unit: "m",
      dimensional: new Bokeh.MetricLength({ include: ["m", "km"] }),
      location: "bottom_left",
      bar_length: 0.15,
      margin: 6,
      padding: 5,
      label_standoff: 2,
      background_fill_alpha: 0.75,
      border_line_color: null,
      label_text_font_size: "12px",
    }),
  );
  return () => {
    const stretch = Math.cosh((y_range.start + y_range.end) / 2 / radius);
    range.end = (x_range.end - x_range.start) / stretch;
  };
}

// The page scrolls past a map. The wheel needs Ctrl, and a finger needs the pan tool.
function newPlot([x, y, width, height]) {
  const pan = new Bokeh.PanTool(),
    zoom = { factor: 0.4 };
  const wheel = new Bokeh.WheelZoomTool({ modifiers: { ctrl: true }, speed: 1 / 300 });
  const range = (middle, side) =>
    new Bokeh.Range1d({ start: middle - side / 2, end: middle + side / 2 });
  return new Bokeh.Plot({
    x_range: range(x, width),
    y_range: range(y, height),
    sizing_mode: "stretch_both",
    min_border: 0,
    outline_line_color: null,
    background_fill_color: LAND,
    lod_threshold: 12000,
    toolbar_location: "above",
    reset_policy: "standard",
    toolbar: new Bokeh.Toolbar({
      logo: null,
      active_scroll: wheel,
      active_drag: isTouch ? null : pan,
      tools: [
        pan,
        wheel,
        new Bokeh.ZoomInTool(zoom),
        new Bokeh.ZoomOutTool(zoom),
        new Bokeh.ResetTool(),
      ],
    }),
  });
}

// Shows all of the first view, with a metre as long one way as the other.
function fit(plot, [x, y, width, height], [across, down]) {
  const perPixel = Math.max(width / across, height / down);
  if (!isFinite(perPixel)) return;
  for (const [range, middle, pixels] of [
    [plot.x_range, x, across],
    [plot.y_range, y, down],
  ]) {
    const start = middle - (perPixel * pixels) / 2,
      end = middle + (perPixel * pixels) / 2;
    range.setv({ start, end, reset_start: start, reset_end: end });
  }
}

// Shows the lines that the topmost of some layers has for the shape under the pointer.
function addReadout(plot, frame, describers) {
  const readout = frame.querySelector(".readout"),
    layers = [...describers.keys()];
  const hide = () => (readout.hidden = true);
  function show({ sx, sy }) {
    const lines = layers
      .map((layer) => {
        const { inspected, data } = layer.data_source;
        const row = [...inspected.indices].sort((a, b) => data.width[a] - data.width[b]).at(-1);
        return row === undefined ? null : describers.get(layer)(row);
      })
      .findLast(Boolean);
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
  plot.add_tools(
    new Bokeh.HoverTool({ ...unseen, tooltips: null, callback: { execute: hover } }),
    tapping,
  );
  frame.addEventListener("pointerdown", hide);
  frame.addEventListener("pointerleave", (event) => event.pointerType != "touch" && hide());
  return hide;
}
