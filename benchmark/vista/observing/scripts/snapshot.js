// Describes a page and its controls in one round trip, and finds a described control again after a reload.
const MARKED = `${CONTROLS}, label, [data-testid], [tabindex], [aria-pressed], [aria-expanded], [onclick]`;
const MAX_ELEMENTS = 2500;
const MAX_WORDS = 5000;
const MAX_TOUR_STOPS = 20;

const tidy = (text, length = 200) => (text ?? "").replace(/\s+/g, " ").trim().slice(0, length);
const hasPointer = (element) => element !== null && getComputedStyle(element).cursor === "pointer";
const isField = (element) =>
  element.matches("textarea, select, input:not([type=hidden])") ||
  (element.isContentEditable && !element.parentElement?.isContentEditable);
const linkOf = (element) => element.closest("a[href]") ?? element.querySelector("a[href]");
const absolute = (link) => (link ? (URL.parse(link.getAttribute("href"), document.baseURI)?.href ?? "") : "");

// Digits are left out, because counts and times differ from one load to the next.
const keyOf = (element) =>
  [element.dataset?.testid, element.getAttribute("href"), element.getAttribute("name"), tidy(element.textContent, 60)]
    .join("|")
    .replace(/\d+/g, "")
    .toWellFormed()
    .slice(0, 300)
    .toWellFormed();

function pathOf(element) {
  const path = [];
  for (let node = element; node.parentElement; node = node.parentElement) {
    path.unshift(Array.prototype.indexOf.call(node.parentElement.children, node));
  }
  return path;
}

function find({ tag, path, key, occurrence }) {
  const atPath = path.reduce((node, index) => node?.children[index], document.documentElement);
  if (atPath?.localName === tag && keyOf(atPath) === key) return atPath;
  const alike = [...document.getElementsByTagName(tag)].filter((other) => isRendered(other) && keyOf(other) === key);
  return alike[occurrence] ?? (atPath?.localName === tag && isRendered(atPath) ? atPath : null);
}

const isRendered = (element) => element.checkVisibility({ visibilityProperty: true }) && areaOf(element) > 0;

// The field that typing into an element would reach: itself, a label's control, or the one inside a wrapper.
function fieldOf(element) {
  if (isField(element)) return element;
  if (element.localName === "label") return element.control;
  const inside = [...element.querySelectorAll("input, textarea, select, [contenteditable]")].filter(isField);
  return inside.find(isRendered) ?? inside[0] ?? null;
}
const fieldType = (field) => (field.localName === "input" ? field.type : field.localName === "select" ? "select" : "text");

function describe(element, occurrences) {
  const { left, top, width, height } = element.getBoundingClientRect();
  const attribute = (name) => element.getAttribute(name);
  const field = fieldOf(element);
  const key = keyOf(element);
  const occurrence = occurrences.get(element.localName + key) ?? 0;
  occurrences.set(element.localName + key, occurrence + 1);
  const text = tidy(element.innerText ?? element.textContent);
  const captions = [attribute("title"), element.querySelector("img")?.alt, field?.labels?.[0]?.innerText];
  if (field) captions.push(field.placeholder, field.name, field.id, field.value);
  return {
    locator: { tag: element.localName, path: pathOf(element), key, occurrence },
    box: [left + scrollX, top + scrollY, width, height],
    text,
    role: attribute("role") ?? "",
    type: element.localName === "input" ? element.type : "",
    label: tidy(attribute("aria-label")),
    placeholder: tidy(attribute("placeholder")),
    name: tidy(attribute("name")),
    href: attribute("href")?.slice(0, 500) ?? null,
    testid: attribute("data-testid")?.slice(0, 200) ?? null,
    focusable: ![null, "-1"].includes(attribute("tabindex")),
    has_aria_state: element.matches("[aria-pressed], [aria-expanded]"),
    is_field: isField(element),
    field_type: field ? fieldType(field) : "",
    caption: tidy(captions.filter(Boolean).join(" ")),
    has_picture: selfAndParts(element).slice(1).some((part) => !text && paintsItself(part)) || hasPicture(element),
    link: absolute(linkOf(element)).slice(0, 500),
    looks_clickable: element.matches(`${CONTROLS}, [onclick]`) || hasPointer(element),
    submits_empty_form: element.type === "submit" && emptyFields(element.form).length > 0,
  };
}

const wordsOf = (text) => [...new Set(text.toLowerCase().match(/[a-z]{2,}/g))].slice(0, MAX_WORDS).sort().join(" ");

// The kinds of element that a page is built from: the same for every instance of a detail page.
function shapeOf() {
  const kinds = new Set();
  for (const element of document.body?.querySelectorAll(":not(svg *)") ?? []) {
    kinds.add(`${element.parentElement.localName}>${element.localName}.${element.classList[0] ?? ""}`.slice(0, 60));
  }
  return [...kinds].slice(0, MAX_WORDS).sort().join(" ");
}

api.view = () => ({
  url: location.href.slice(0, 2000),
  status: performance.getEntriesByType("navigation")[0]?.responseStatus ?? 0,
  words: wordsOf(document.body?.innerText ?? ""),
  shape: shapeOf(),
});

api.asksPassword = () => [...document.querySelectorAll("input[type=password]")].some(isRendered);

// What page finding and signing in go by.
api.outline = () => {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter(isRendered);
  return {
    view: api.view(),
    headings: tidy([document.title, ...shown("h1, h2, h3").map((heading) => heading.innerText)].join(" "), 1000),
    testids: [...new Set(shown("[data-testid]").map((element) => element.dataset.testid))].slice(0, 500),
    links: [...new Set([...document.querySelectorAll("a[href]")].map(absolute))].slice(0, 500),
    asks_password: api.asksPassword(),
    is_blank: isBlank(),
  };
};

// Scrolls through a long page as a reader would, which brings in lazy images and content that fades in.
// Returns whether there was any.
api.tour = async () => {
  const { scrollHeight } = pageScroller();
  const stride = Math.max(innerHeight * 0.9, scrollHeight / MAX_TOUR_STOPS);
  const faded = [...document.querySelectorAll(MARKED)].filter((element) => isRendered(element) && !isOpaque(element));
  const lazy = document.querySelectorAll("img[loading=lazy]");
  for (const image of lazy) image.loading = "eager";
  if (!faded.length) return lazy.length > 0;
  for (let top = stride; top < scrollHeight - innerHeight + stride; top += stride) {
    scrollTo({ top, behavior: "instant" });
    await api.settle({ horizon: 3000, maySkip: true });
    for (const element of faded) if (isOpaque(element)) selfAndParts(element).forEach((part) => seenOnTour.add(part));
  }
  scrollTo({ top: 0, behavior: "instant" });
  return true;
};

api.snapshot = () => {
  scrollTo({ left: 0, top: 0, behavior: "instant" });
  const isOfInterest = (element) => element.matches(MARKED) || (hasPointer(element) && !hasPointer(element.parentElement));
  const elements = [...(document.body?.querySelectorAll("*") ?? [])]
    .filter((element) => isOfInterest(element) && isRendered(element))
    .slice(0, MAX_ELEMENTS);
  const occurrences = new Map();
  const described = elements.map((element) => describe(element, occurrences));
  elements.forEach((element, index) => (described[index].obstacle = obstacleTo(element)));
  const { scrollWidth, scrollHeight } = pageScroller();
  return { elements: described, width: Math.max(scrollWidth, innerWidth), height: Math.max(scrollHeight, innerHeight) };
};
