// Every picture is drawn here as SVG. The stars are seeded, so they never move.
function specks(count, seed, size, colour, place) {
  const random = () => (seed = (seed * 16807) % 2147483647) / 2147483647;
  const points = Array.from({ length: count }, (_, index) => `M${place(random, index).map((n) => n.toFixed(1))}h0`);
  return `<path d="${points.join("")}" stroke="${colour}" stroke-width="${size}" stroke-linecap="round"/>`;
}

const dot = (x, y, radius, fill, opacity = 1) => `<circle cx="${x}" cy="${y}" r="${radius}" fill="${fill}" opacity="${opacity}"/>`;
const polar = (radius, angle) => [radius * Math.cos(angle), radius * Math.sin(angle)];

function stars(count, width, height, seed) {
  const anywhere = (random) => [random() * width, random() * height];
  return specks(count, seed, 1.3, "#e6e8ff80", anywhere) + specks(count / 5, seed * 31, 2.4, "#e6e8ffcc", anywhere);
}

const ICONS = {
  moon: "M16 12A7 7 0 1 1 8 4a6 6 0 0 0 8 8z",
  book: "M4 3h12v14H4zM8 3v14M11 7h2",
  leave: "M8 3H4v14h4M8 10h9m-3-3 3 3-3 3",
  out: "m6 14 8-8M8 6h6v6",
  bell: "M4 14h12l-1.5-2V8a4.5 4.5 0 0 0-9 0v4zM9 17h2",
};
export const icon = (name) => `<svg class="icon" viewBox="0 0 20 20" aria-hidden="true"><path d="${ICONS[name]}"/></svg>`;

export const mountaintop = () => `
  <svg viewBox="0 0 720 900" preserveAspectRatio="xMidYMax slice" aria-hidden="true">
    <path fill="#141636" d="M0 0h720v900H0z"/>
    ${["#1a1b44", "#232255", "#322a68", "#4b3579", "#744685", "#b0618a", "#ec9587"].map((fill, ring) => dot(400, 900, 680 - ring * 68, fill)).join("")}
    ${stars(170, 720, 600, 9041)}
    <path fill="#ffe2a8" d="M618 132a38 38 0 1 1-44-50 32 32 0 0 0 44 50z"/>
    <path fill="#2c2459" d="m0 730 90-66 80 52 70-30 200 60 130-84 70 50 80-36v224H0z"/>
    <path fill="#ffe2a8" opacity=".14" d="m418 626 302-330v130L432 642z"/>
    <path fill="#0e0f28" d="M0 830q150-20 270-84h240q100 60 210 70v84H0z"/>
    <path fill="#d9d6f5" d="M310 680a80 80 0 0 1 160 0z"/><path fill="#a9a4dc" d="M310 680a80 80 0 0 1 80-80q-46 24-46 80z"/>
    <path fill="#ffcf7a" d="M402 601q24 3 40 18 12 26 12 61h-28q0-48-24-79z"/>
    <path fill="#171840" d="M316 686h148v62H316z"/><path fill="#5a519c" d="M302 678h176v10H302z"/>
    <path fill="#ffcf7a" d="M380 748v-26a10 10 0 0 1 20 0v26zM338 708h12v14h-12zM430 708h12v14h-12z"/>
  </svg>`;

const FIGURES = [
  { name: "Cygnus", at: [262, 178], lines: [[[236, 196], [262, 232], [292, 272], [314, 306]], [[204, 270], [232, 256], [262, 232], [298, 208], [312, 180]]] },
  { name: "Lyra", at: [392, 206], lines: [[[378, 222], [366, 240], [384, 250], [376, 282], [358, 272], [366, 240]]] },
  { name: "Cassiopeia", at: [186, 98], lines: [[[140, 132], [162, 150], [180, 128], [204, 138], [214, 112]]] },
  { name: "Aquila", at: [346, 438], lines: [[[296, 384], [338, 360], [346, 410], [284, 424], [296, 384]], [[346, 410], [376, 418]]] },
  { name: "Pegasus", at: [122, 352], lines: [[[88, 262], [146, 272], [152, 328], [92, 322], [88, 262]], [[152, 328], [182, 366], [212, 372]]] },
];

const figure = ({ name, at, lines }) => `
  <g class="figure"><path d="${lines.map((line) => `M${line.join(" ")}`).join("")}"/><text x="${at[0]}" y="${at[1]}">${name}</text></g>
  ${lines.flat().map(([x, y], index) => dot(x, y, index ? 2.4 : 3.6, "#fff")).join("")}`;

export const skyChart = () => `
  <svg class="sky" viewBox="0 0 520 520" role="img" aria-label="Chart of the sky overhead">
    <clipPath id="horizon"><circle cx="260" cy="260" r="228"/></clipPath>
    <circle cx="260" cy="260" r="236" fill="none" stroke="#4a4d86" stroke-width="6" stroke-dasharray="1 9.298"/>
    <g clip-path="url(#horizon)">
      <path fill="#191b46" d="M0 0h520v520H0z"/>
      ${[170, 110, 56].map((width) => `<path d="M130 20q60 200 270 480" fill="none" stroke="#8d7bff" stroke-opacity=".08" stroke-width="${width}"/>`).join("")}
      ${stars(320, 520, 520, 5227)}
      <g class="grid"><circle cx="260" cy="260" r="76"/><circle cx="260" cy="260" r="152"/><path d="M260 0v520M0 260h520M0 0l520 520M520 0 0 520"/></g>
    </g>
    ${FIGURES.map(figure).join("")}
    <g fill="none" stroke="#ffcf7a" stroke-width="1.5"><circle cx="367" cy="277" r="15"/><path d="M367 255v12m0 20v12m-22-22h12m20 0h12"/></g>
    <text x="412" y="296" fill="#ffcf7a">M57</text>
    <g class="compass"><text x="260" y="13">N</text><text x="8" y="264">E</text><text x="260" y="516">S</text><text x="511" y="264">W</text></g>
  </svg>`;

const swarm = (random) => polar(random() ** 1.4 * 80, random() * 2 * Math.PI);
const arms = (spread) => (random, index) => {
  const along = random();
  return polar(10 + along * 78 + (random() - 0.5) * spread, along * 6 + (index % 2) * Math.PI + random() * 0.5);
};

const SUBJECTS = {
  ring: () => ["#2a1638", "#74305e", "#e0806f", "#f0cf94", "#5aa0b0", "#27508f"]
    .map((fill, ring) => `<ellipse rx="${76 - ring * 8}" ry="${60 - ring * 7}" fill="${fill}" transform="rotate(-24)"/>`).join("") + dot(0, 0, 2, "#fff"),
  planet: () => `<g transform="rotate(-18)" fill="none">
    <ellipse rx="84" ry="21" stroke="#b99b6b" stroke-width="11"/>${dot(0, 0, 42, "#f0cf94")}
    <path stroke="#d9a868" stroke-width="6" d="M-36-20q36 9 72 0M-41-4q41 10 82 0"/>
    <path stroke="#b99b6b" stroke-width="11" d="M-84 0a84 21 0 0 0 168 0"/></g>`,
  galaxy: () => `<g transform="rotate(-20) scale(1 .66)">${[98, 70, 42].map((radius) => dot(0, 0, radius, "#7f8cff", 0.1)).join("")}
    ${specks(900, 7717, 1.3, "#9fb0ffb0", arms(18))}${specks(220, 4243, 2.2, "#e6e8ff", arms(8))}${specks(36, 6007, 3, "#ff9cc0", arms(8))}
    ${dot(0, 0, 22, "#ffe2a8", 0.3)}${dot(0, 0, 12, "#fff3d6")}</g>`,
  cluster: () => [72, 48, 24].map((radius) => dot(0, 0, radius, "#9c8cff", 0.09)).join("")
    + specks(520, 3301, 1.3, "#ffe2a8c0", swarm) + specks(110, 8111, 2.4, "#fff3d6", swarm) + specks(40, 1409, 2.6, "#9fc4ff", swarm),
};

export const plate = (subject) => `
  <svg viewBox="0 0 288 232" aria-hidden="true">
    <path fill="#07081a" d="M0 0h288v232H0z"/>${stars(60, 288, 232, subject.charCodeAt(0) * 7919)}
    <g transform="translate(144 116) scale(1.15)">${SUBJECTS[subject]()}</g>
  </svg>`;
