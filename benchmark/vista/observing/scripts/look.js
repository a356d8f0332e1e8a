// What a page looks like, in a form that can be compared before and after an action.
const STYLES = ["color", "backgroundColor", "backgroundImage", "borderColor", "opacity", "transform", "fill", "fontWeight"];
const MAX_NEIGHBOURS = 60;

// One entry for each thing drawn. Heights on the page are left out, because scrolling moves sticky elements.
function contents() {
  const entries = [];
  const [pageLeft, pageWidth] = [scrollX, pageScroller().scrollWidth];
  function add(element) {
    if (restless.has(element)) return;
    if (!element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) {
      const { display, opacity } = getComputedStyle(element);
      if (display === "none" || opacity === "0") return;
    } else {
      const { left, right, width, height } = element.getBoundingClientRect();
      const isFlat = width < 2 || height < 2;
      if (isFlat && getComputedStyle(element).overflow !== "visible") return;
      const [text, isDrawn] = [ownText(element), DRAWN_TAGS.has(element.localName)];
      if (!isFlat && right > 0 && left < pageWidth) {
        const drawing = element.localName === "svg" ? element.innerHTML.slice(0, 300) : "";
        const state = isDrawn ? `${element.type}|${element.checked}|${element.value}|${drawing}` : "";
        entries.push({
          element,
          text,
          what: text || isDrawn ? `${element.localName}|${text}|${element.currentSrc ?? ""}` : "",
          how: `${Math.round(left + pageLeft)}|${Math.round(width)}|${Math.round(height)}|${state}`,
        });
      }
      if (isDrawn) return;
    }
    for (let child = element.firstElementChild; child; child = child.nextElementSibling) add(child);
  }
  if (document.body) add(document.body);
  return entries;
}

// The colours of a control, of what is around it, and of the page itself.
function paintAround(element) {
  const around = [element, element.parentElement?.parentElement ?? element].flatMap((root) =>
    selfAndParts(root).slice(0, MAX_NEIGHBOURS),
  );
  for (let parent = element.parentElement; parent; parent = parent.parentElement) around.push(parent);
  const paint = (node, part) => {
    const style = getComputedStyle(node, part);
    return part && style.content === "none" ? "" : [style.content, part && style.left, ...STYLES.map((name) => style[name])];
  };
  return around
    .filter((node) => !restless.has(node) && node.checkVisibility())
    .map((node) => [paint(node), paint(node, "::before"), paint(node, "::after")].join())
    .join();
}

const spell = (entries) => entries.map(({ what, how }) => what + how).join();

// The entries of `after` that show text, a picture or a field which `before` did not.
function newlyShown(before, after) {
  const counts = new Map();
  for (const { what } of before) counts.set(what, (counts.get(what) ?? 0) + 1);
  return after.filter(({ element, what }) => {
    counts.set(what, (counts.get(what) ?? 0) - 1);
    return what && counts.get(what) < 0 && isOpaque(element);
  });
}
