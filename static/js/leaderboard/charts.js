// Draws the figure that the server put in the page, in the page's own colours. Plotly is fetched on first need.
import { placeLabels } from "./labels.js";

let loading;
let drawnWidth;
let resizing;

function loadPlotly(src) {
  loading ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return loading;
}

// A token holds light-dark(), which only the browser can resolve.
function colour(css) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = css;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function theme() {
  const [text, muted, line, surface] = ["text", "muted", "line", "surface"].map((token) => colour(`var(--${token})`));
  const axis = { gridcolor: line, zeroline: false, ticks: "", automargin: true, tickfont: { color: muted }, title: { standoff: 14, font: { color: muted, size: 12 } } };
  return {
    // The scale stops where the page's text colour can still be read on it.
    data: { heatmap: [{ colorscale: [[0, colour("var(--sunken)")], [1, colour("light-dark(#45aebc, #146e7b)")]], textfont: { color: text } }] },
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: text },
      paper_bgcolor: surface,
      plot_bgcolor: surface,
      margin: { t: 40, r: 30, b: 20, l: 10 },
      hoverlabel: { bgcolor: surface, bordercolor: line, font: { color: text } },
      hovermode: "closest",
      dragmode: false,
      annotationdefaults: { borderpad: 0, borderwidth: 0 },
      xaxis: axis,
      yaxis: { ...axis, ticklabelstandoff: 8 },
    },
  };
}

async function draw() {
  const plot = document.getElementById("plot");
  if (!plot) return;
  const { data, layout } = JSON.parse(document.getElementById("figure").textContent);
  // Rows of long names need room; on a phone they scroll sideways.
  plot.classList.toggle("broad", data[0].type !== "scatter" && !(data[0].z?.[0].length <= 2));
  await loadPlotly(plot.dataset.plotly);
  const template = theme();
  drawnWidth = innerWidth;
  await Plotly.newPlot(plot, data, { ...layout, template }, { displayModeBar: false });
  if (data.some((trace) => trace.mode === "markers")) {
    const label = () => placeLabels(plot, `${template.layout.font.size}px ${template.layout.font.family}`);
    await label();
    // A click in the legend hides a group, and its names go with it.
    plot.on("plotly_restyle", label);
  }
  plot.on("plotly_click", ({ points: [point], event }) => {
    // A tap shows the label; only a mouse follows it.
    if (point.customdata && matchMedia("(hover: hover)").matches && !event.button) location.href = point.customdata;
  });
}

document.addEventListener("htmx:beforeCleanupElement", ({ target }) => target.id === "plot" && window.Plotly?.purge(target));
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "results" && draw());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
addEventListener("resize", () => {
  clearTimeout(resizing);
  if (innerWidth !== drawnWidth) resizing = setTimeout(draw, 150);
});
draw();
