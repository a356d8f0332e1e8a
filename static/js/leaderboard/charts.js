// Draws the figure that the server put in the page, in the page's own colours. Plotly is fetched on first need.
let loading;

function loadPlotly(src) {
  loading ??= new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror }));
  });
  return loading;
}

// A token holds light-dark(), which only the browser can resolve.
function colour(token) {
  const probe = document.body.appendChild(document.createElement("i"));
  probe.style.color = `var(--${token})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function theme() {
  const [text, muted, line, surface] = ["text", "muted", "line", "surface"].map(colour);
  const axis = { gridcolor: line, zeroline: false, automargin: true, tickfont: { color: muted }, title: { standoff: 14, font: { color: muted, size: 12 } } };
  return {
    data: { heatmap: [{ colorscale: [[0, colour("sunken")], [1, colour("accent")]] }] },
    layout: {
      font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: text },
      paper_bgcolor: surface,
      plot_bgcolor: surface,
      margin: { t: 40, r: 30, b: 20, l: 10 },
      hoverlabel: { bgcolor: surface, bordercolor: line, font: { color: text } },
      hovermode: "closest",
      dragmode: false,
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
  plot.classList.toggle("broad", data[0].type !== "scatter");
  await loadPlotly(plot.dataset.plotly);
  await Plotly.newPlot(plot, data, { ...layout, template: theme() }, { displayModeBar: false, responsive: true });
  plot.on("plotly_click", ({ points: [point], event }) => {
    // A tap shows the label; only a mouse follows it.
    if (point.customdata && matchMedia("(hover: hover)").matches && !event.button) location.href = point.customdata;
  });
}

document.addEventListener("htmx:beforeCleanupElement", ({ target }) => target.id === "plot" && window.Plotly?.purge(target));
document.addEventListener("htmx:afterSettle", ({ target }) => target.id === "results" && draw());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
draw();
