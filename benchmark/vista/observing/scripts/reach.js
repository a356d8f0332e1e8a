// Whether a visitor can see an element and put the mouse on it.
const CONTROLS = `a[href], button, input, textarea, select, summary, [contenteditable=""], [contenteditable=true],
  [role=button], [role=link], [role=menuitem], [role=switch], [role=checkbox], [role=tab], [role=radio], [role=option]`;
const DRAWN_TAGS = new Set(["img", "svg", "video", "canvas", "iframe", "input", "select", "textarea", "progress"]);
const MIN_OPACITY = 0.1;
const MIN_SIDE = 4;
const DISTANCE_FROM_TOP = 200;
// Shares of the width and height at which to look for an uncovered spot, the centre first.
const SPOTS = [[0.5, 0.5], [0.25, 0.5], [0.75, 0.5], [0.5, 0.25], [0.5, 0.75], [0.12, 0.15], [0.88, 0.85]];

// Content that fades in when it is scrolled to may fade out again afterwards.
const seenOnTour = new WeakSet();

const pageScroller = () => document.scrollingElement ?? document.body ?? document.documentElement;
const areaOf = (element) => {
  const { width, height } = element.getBoundingClientRect();
  return width * height;
};
const isClear = (colour) => /(^rgba\(.*,|\/) 0(\.0\d*)?\)$/.test(colour);
const ownText = (element) => {
  let text = "";
  for (let node = element.firstChild; node; node = node.nextSibling) if (node.nodeType === Node.TEXT_NODE) text += node.data;
  return text.trim();
};

function isOpaque(element) {
  if (!element.checkVisibility({ visibilityProperty: true })) return false;
  let opacity = 1;
  for (let node = element; node.parentElement; node = node.parentElement) opacity *= Number(getComputedStyle(node).opacity);
  return opacity >= MIN_OPACITY || seenOnTour.has(element);
}

const hasPicture = (element) =>
  DRAWN_TAGS.has(element.localName) ||
  /url\(/.test(getComputedStyle(element).backgroundImage + getComputedStyle(element).maskImage) ||
  ["::before", "::after"].some((part) => !["none", "normal"].includes(getComputedStyle(element, part).content));

function paintsItself(element) {
  const style = getComputedStyle(element);
  const hasInk = !isClear(style.color) && parseFloat(style.fontSize) >= MIN_SIDE;
  const hasBorder = style.borderWidth !== "0px" && !isClear(style.borderBottomColor);
  const hasGround = !isClear(style.backgroundColor) || style.backgroundImage !== "none" || style.boxShadow !== "none";
  return (hasInk && ownText(element) !== "") || hasBorder || hasGround || hasPicture(element);
}

const selfAndParts = (element) => [element, ...[...element.querySelectorAll("*")].slice(0, 60)];
const paints = (element) =>
  isOpaque(element) && selfAndParts(element).some((part) => paintsItself(part) && isOpaque(part));

// What a visitor sees of a control. A see-through one, such as a link stretched over its card, shows its parent.
function faceOf(element) {
  const { width, height } = element.getBoundingClientRect();
  if (width < MIN_SIDE || height < MIN_SIDE) return null;
  if (paints(element)) return element;
  const parent = element.parentElement;
  return parent && areaOf(parent) <= 1.5 * width * height && paints(parent) ? parent : null;
}

const centreOf = (element) => {
  const { left, top, width, height } = element.getBoundingClientRect();
  return [left + width / 2, top + height / 2];
};

// Scrolls only what a visitor could scroll. Returns a function that scrolls it all back.
function scrollToElement(element, fromTop) {
  const moved = [];
  const move = (scroller, left, top) => {
    moved.push([scroller, scroller.scrollLeft, scroller.scrollTop]);
    scroller.scrollBy({ left, top, behavior: "instant" });
  };
  for (let area = element.parentElement; area && area !== document.documentElement; area = area.parentElement) {
    const { overflowX, overflowY } = getComputedStyle(area);
    if (!/auto|scroll/.test(overflowX + overflowY)) continue;
    const [x, y] = centreOf(element);
    const box = area.getBoundingClientRect();
    const across = /auto|scroll/.test(overflowX) && (x < box.left || x > box.right);
    const down = /auto|scroll/.test(overflowY) && (y < box.top || y > box.bottom || fromTop !== DISTANCE_FROM_TOP);
    if (across || down) move(area, across ? x - centreOf(area)[0] : 0, down ? y - centreOf(area)[1] : 0);
  }
  const [x, y] = centreOf(element);
  move(pageScroller(), x < 0 || x > innerWidth ? x - innerWidth / 2 : 0, y - fromTop);
  return () => moved.forEach(([scroller, left, top]) => scroller.scrollTo({ left, top, behavior: "instant" }));
}

function uncoveredSpot(element) {
  const isControl = element.matches(CONTROLS);
  let onInnerControl = null;
  // A link that wraps over two lines has nothing at the centre of its bounding box.
  const lines = element.getClientRects().length > 1 ? element.getClientRects() : [];
  for (const { left, top, width, height } of [element.getBoundingClientRect(), ...lines]) {
    for (const [across, down] of SPOTS) {
      const spot = [left + width * across, top + height * down];
      const hit = document.elementFromPoint(...spot);
      if (!hit) continue;
      if (hit.closest("label")?.control === element) return spot;
      if (!element.contains(hit)) continue;
      if (!isControl || hit.closest(CONTROLS) === element) return spot;
      onInnerControl ??= spot;
    }
  }
  return onInnerControl;
}

// A sticky header or footer covers an element at one scroll position only.
function scrollUntilUncovered(element) {
  for (const fromTop of [DISTANCE_FROM_TOP, innerHeight / 2, innerHeight * 0.8]) {
    const scrollBack = scrollToElement(element, fromTop);
    const spot = uncoveredSpot(element);
    if (spot) return { spot, scrollBack, isUsualPosition: fromTop === DISTANCE_FROM_TOP };
    scrollBack();
  }
  return null;
}

function obstacleTo(element) {
  if (!faceOf(element)) return "invisible";
  if (uncoveredSpot(element)) return "";
  const found = scrollUntilUncovered(element);
  found?.scrollBack();
  return found ? "" : "covered";
}
