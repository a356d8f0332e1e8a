// Names a scatter chart's points, each on the first side where there is room. A name that fits nowhere is left out.
const GAP = 8;
const HEIGHT = 14;
const MOST_LABELS = 40;
// Where the label's top left corner lies from the point, given its width.
const SIDES = [
  (width) => [-width / 2, -GAP - HEIGHT],
  () => [-6, -GAP - HEIGHT],
  () => [GAP + 2, -HEIGHT / 2],
  (width) => [-GAP - 2 - width, -HEIGHT / 2],
  (width) => [-width / 2, GAP],
];

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

export function placeLabels(plot, font) {
  const ruler = document.createElement("canvas").getContext("2d");
  ruler.font = font;
  const frame = plot.querySelector(".nsewdrag").getBoundingClientRect();
  const { xaxis, yaxis } = plot.layout;
  const share = (value, [from, to]) => (value - from) / (to - from);
  const points = plot.data
    .filter((trace) => trace.mode === "markers" && trace.visible !== "legendonly")
    .flatMap((trace) => trace.text.map((text, index) => {
      // On a log axis, both the range and an annotation's place are exponents.
      const [x, y] = [xaxis.type === "log" ? Math.log10(trace.x[index]) : trace.x[index], trace.y[index]];
      return { text, x, y, left: share(x, xaxis.range) * frame.width, top: (1 - share(y, yaxis.range)) * frame.height };
    }));

  const taken = points.map(({ left, top }) => ({ x: left - 6, y: top - 6, width: 12, height: 12 }));
  const annotations = [];
  for (const { text, x, y, left, top } of points) {
    const { width } = ruler.measureText(text);
    const box = SIDES.map((side) => side(width))
      .map(([across, down]) => ({ x: left + across, y: top + down, width, height: HEIGHT }))
      .find((box) => box.x >= 0 && box.x + width <= frame.width + 20 && !taken.some((other) => overlap(box, other)));
    if (!box || annotations.length === MOST_LABELS) continue;
    taken.push(box);
    const shift = { xshift: box.x + width / 2 - left, yshift: top - box.y - HEIGHT / 2 };
    annotations.push({ text, x, y, ...shift, xanchor: "center", yanchor: "middle", showarrow: false });
  }
  // Fixed ranges keep Plotly from making room for the labels, which would move the points under them.
  return Plotly.relayout(plot, { annotations, "xaxis.range": [...xaxis.range], "yaxis.range": [...yaxis.range] });
}
