// Runs in our own world. Numbers what a visitor could use, and reaches those elements for the judge's actions.
const USABLE = "a, button, input, textarea, select, option, li, td, iframe, video, [onclick]";
// The protocol's list lacks these, and so could not use them.
const ALSO_USABLE = "audio, summary, [draggable=true], [contenteditable=''], [contenteditable=true]";
const PRESSABLE = "a, button, input[type=button], div[role=button]";
const SMALLEST_AREA = 20;
const MOST_ELEMENTS = 500;
const LONGEST_TEXT = 200;
const MOST_OPTIONS = 300;
const PLAY_BUTTON_X = 26;

let numbered = [];
const serials = new WeakMap();
let lastSerial = 0;

const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
function parentOf(element) {
  const parent = Reflect.get(Node.prototype, "parentNode", element);
  return parent instanceof ShadowRoot ? parent.host : parent instanceof Element ? parent : null;
}
function* ancestorsOf(element) {
  while ((element = parentOf(element))) yield element;
}

function inWindow({ left, top, right, bottom }) {
  const [x, y] = [Math.max(left, 0), Math.max(top, 0)];
  return [x, y, Math.max(Math.min(right, innerWidth) - x, 0), Math.max(Math.min(bottom, innerHeight) - y, 0)];
}
const centreOf = ({ left, top, width, height }) => [left + width / 2, top + height / 2];
// A link that wraps has a box for each line.
const exposedRects = (element) =>
  [...element.getClientRects()].filter((rect) => element.contains(element.getRootNode().elementFromPoint(...centreOf(rect))));

function usableElements() {
  const boxes = new Map();
  for (const element of elementsIn(document)) {
    if (!isInWindow(element)) continue;
    if (!element.matches(`${USABLE}, ${ALSO_USABLE}`) && getComputedStyle(element).cursor !== "pointer") continue;
    const parts = exposedRects(element).map(inWindow);
    if (parts.reduce((area, [, , width, height]) => area + width * height, 0) >= SMALLEST_AREA) boxes.set(element, parts[0]);
  }
  const isInsideControl = (element) => {
    const parent = element.parentElement;
    if (boxes.has(parent) && parent.matches("span[role]") && parent.children.length === 1) return true;
    return [...ancestorsOf(element)].some((outer) => boxes.has(outer) && outer.matches(PRESSABLE));
  };
  const kept = [...boxes.keys()].filter((element) => !isInsideControl(element));
  const holders = new Set(kept.flatMap((element) => [...ancestorsOf(element)]));
  return kept.filter((element) => !holders.has(element)).map((element) => [element, boxes.get(element)]);
}

// It finds the same element again in another page of the site, or after a reload.
const pathOf = (element) =>
  [element, ...ancestorsOf(element)]
    .map((each) => each.localName + Array.prototype.indexOf.call(each.parentNode.childNodes, each))
    .join();

function describe([element, box]) {
  if (!serials.has(element)) serials.set(element, ++lastSerial);
  const short = (text) => tidy(String(text ?? "")).slice(0, LONGEST_TEXT);
  const isField = element.matches("input, textarea");
  const isTicked = element.matches("input:is([type=checkbox], [type=radio])");
  const isSelect = element.matches("select");
  const states = {
    checked: isTicked && element.checked,
    unchecked: isTicked && !element.checked,
    disabled: element.matches(":disabled"),
    playing: element instanceof HTMLMediaElement && !element.paused,
  };
  return {
    serial: `${performance.timeOrigin} ${serials.get(element)}`,
    path: pathOf(element),
    box,
    tag: short(element.localName),
    type: element.matches("input") ? element.type : "",
    text: isField || isSelect ? "" : short(element.textContent),
    label: short(element.getAttribute("aria-label") || element.labels?.[0]?.innerText || element.getAttribute("placeholder")),
    value: isSelect ? short(Array.from(element.selectedOptions, ({ text }) => text).join(", ")) : isField && !isTicked ? short(element.value) : "",
    options: isSelect ? [...element.options].slice(0, MOST_OPTIONS).map(({ text }) => short(text)) : [],
    states: Object.keys(states).filter((name) => states[name]),
  };
}

// The innermost elements whose text matches, with all of that text.
function passagesMatching(pattern) {
  const matches = (element) => pattern.test(tidy(element.innerText));
  const passages = [];
  for (const queue = document.body && matches(document.body) ? [document.body] : []; queue.length; ) {
    const element = queue.pop();
    const inner = [...element.querySelectorAll(":scope > *")].filter((child) => child.getClientRects().length && matches(child));
    queue.push(...inner);
    const ownTexts = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
    const bareTexts = ownTexts.filter((node) => pattern.test(tidy(node.data)));
    for (const node of bareTexts.length || inner.length ? bareTexts : [element]) {
      const range = new Range();
      range.selectNodeContents(node);
      passages.push({ text: tidy(node.innerText ?? node.data).slice(0, 2000), box: inWindow(range.getBoundingClientRect()) });
    }
  }
  return passages.slice(0, MOST_ELEMENTS);
}

api.survey = (steering) => {
  const usable = usableElements().slice(0, MOST_ELEMENTS);
  numbered = usable.map(([element]) => element);
  return {
    address: (location.pathname + location.search + location.hash).slice(0, LONGEST_TEXT),
    elements: usable.map(describe),
    steering: passagesMatching(new RegExp(steering, "i")),
    scrolled: Math.round(scrollY),
    height: document.scrollingElement?.scrollHeight ?? innerHeight,
  };
};

// Where the pointer would touch it, or null if it has gone or something now covers it.
api.pointOf = (number) => {
  const [rect] = numbered[number] ? exposedRects(numbered[number]) : [];
  if (!rect) return null;
  const [x, y] = centreOf(rect);
  // The middle of the browser's own audio player is its timeline.
  return [numbered[number] instanceof HTMLAudioElement ? rect.left + PLAY_BUTTON_X : x, y];
};

function announceChange(element) {
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true }));
}

api.choose = (number, index) => {
  const select = numbered[number];
  if (!select?.options[index] || select.options[index].matches(":disabled")) return false;
  select.options[index].selected = true;
  announceChange(select);
  return true;
};

// For pickers and sliders, which take no typing. Gives the value that the control accepted.
api.setValue = (number, value) => {
  const input = numbered[number];
  if (!input || input.disabled || input.readOnly) return "";
  input.value = value;
  announceChange(input);
  return input.value;
};

api.focus = (number) => numbered[number]?.focus();

// Whether what has the focus takes typing. If so its text is selected, to be typed over.
api.selectFocused = () => {
  let focused = document.activeElement;
  while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
  if (!focused?.matches(":read-write")) return false;
  if (focused.isContentEditable) getSelection().selectAllChildren(focused);
  else focused.select();
  return true;
};

// Scrolls the nearest thing that can move that way. Many apps scroll a panel and not the window.
api.scroll = (number, across, down, distance) => {
  const start = number === null ? document.elementFromPoint(innerWidth / 2, innerHeight / 2) : numbered[number];
  const panels = (start ? [start, ...ancestorsOf(start)] : []).filter((element) =>
    /auto|scroll/.test(getComputedStyle(element)[across ? "overflowX" : "overflowY"]),
  );
  const page = document.scrollingElement;
  return (number === null ? [page, ...panels] : [...panels, page]).filter(Boolean).some((element) => {
    const before = `${element.scrollLeft} ${element.scrollTop}`;
    const step = Math.min(distance, 0.75 * (across ? element.clientWidth : element.clientHeight));
    element.scrollBy({ left: across * step, top: down * step, behavior: "instant" });
    return before !== `${element.scrollLeft} ${element.scrollTop}`;
  });
};
