// Draws what course.py stored: a difference in steps, with its interval as a band.

async function drawCourse(figure) {
  const data = await load(figure.dataset.course),
    field = (name) => ({ field: name });
  const source = new Bokeh.ColumnDataSource({ data }),
    colour = "#46245e";
  const plot = Bokeh.Plotting.figure({
    x_axis_type: "datetime",
    tools: [],
    toolbar_location: null,
    sizing_mode: "stretch_both",
  });
  plot.yaxis.formatter = new Bokeh.NumeralTickFormatter({ format: "0,0.[00000]" });
  plot.xaxis.formatter = new Bokeh.DatetimeTickFormatter({ days: "%d %b", hours: "%H:%M" });
  plot.xaxis.ticker = new Bokeh.DatetimeTicker({ desired_num_ticks: 4 });
  plot.add_layout(new Bokeh.Span({ location: 0, dimension: "width", line_color: "#888" }));
  plot.quad({
    source,
    left: field("start"),
    right: field("end"),
    bottom: field("low"),
    top: field("high"),
    fill_color: colour,
    fill_alpha: 0.2,
    line_color: null,
  });
  plot.step({
    x: [...data.start, data.end.at(-1)],
    y: [...data.difference, data.difference.at(-1)],
    mode: "after",
    line_color: colour,
    line_width: 2,
  });
  await showIn(figure, plot);
}
