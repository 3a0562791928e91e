// What maps and charts share. Text reaches the page only as text nodes or on a canvas, and never
// as markup.

const isTouch = matchMedia("(pointer: coarse)").matches;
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

const inWords = (value, isSigned) =>
  value.toLocaleString("en", {
    maximumFractionDigits: 6,
    signDisplay: isSigned ? "exceptZero" : "auto",
  });

// Paper has another width, and Bokeh would not redraw in time. So it gets a copy, with no toolbar.
async function showIn(figure, plot) {
  const frame = figure.querySelector(".frame");
  const shown = await Bokeh.Plotting.show(plot, frame.querySelector(".plot"));
  await shown.ready;
  addEventListener("beforeprint", () => {
    const { canvas } = shown.export("png"),
      copy = element("canvas");
    const hidden = plot.toolbar_location ? 1 - plot.inner_height / frame.clientHeight : 0;
    copy.width = canvas.width;
    copy.height = canvas.height * (1 - hidden);
    copy.getContext("2d").drawImage(canvas, 0, copy.height - canvas.height);
    frame.querySelector(":scope > canvas")?.remove();
    frame.append(copy);
  });
  figure.plot = plot;
}

async function drawAll() {
  // In a notebook the page lies in a frame, which should be as tall as it is.
  if (window.frameElement) {
    new ResizeObserver(() => {
      frameElement.style.height = `${document.documentElement.offsetHeight + 4}px`;
    }).observe(document.documentElement);
  }
  const hint = isTouch
    ? " Tap for values, and pinch to zoom. To drag a map, press its first button."
    : " Point for values, drag to move, and zoom with the buttons or Ctrl and the wheel.";
  document.querySelector(".map figcaption")?.append(element("span", { className: "hint" }, hint));
  for (const figure of document.querySelectorAll("figure.map, figure.course")) {
    await (figure.dataset.map ? drawMap : drawCourse)(figure);
    figure.classList.add("drawn");
  }
}
