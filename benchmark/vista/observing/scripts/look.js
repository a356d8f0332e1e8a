// What a page looks like, in a form that can be compared before and after an action.
const STYLES = ["color", "backgroundColor", "backgroundImage", "borderColor", "opacity", "transform", "fill", "fontWeight"];
const MAX_NEIGHBOURS = 60;

// One entry for each thing drawn. Heights on the page are left out, because scrolling moves sticky elements.
function contents() {
  const entries = [];
  for (const element of document.body?.querySelectorAll(":not(option)") ?? []) {
    if (restless.has(element) || !element.checkVisibility({ visibilityProperty: true, opacityProperty: true })) continue;
    const { left, right, width, height } = element.getBoundingClientRect();
    if (width < 2 || height < 2 || right <= 0 || left >= document.scrollingElement.scrollWidth) continue;
    const text = ownText(element);
    const isDrawn = DRAWN_TAGS.has(element.localName);
    const detail = element.currentSrc ?? element.getAttribute("d") ?? element.getAttribute("href") ?? "";
    const state = isDrawn ? `${element.type}|${element.checked}|${element.value}` : "";
    entries.push({
      element,
      text,
      what: text || isDrawn ? `${element.localName}|${text}|${element.currentSrc ?? ""}` : "",
      how: `${Math.round(left + scrollX)}|${Math.round(width)}|${Math.round(height)}|${detail}|${state}`,
    });
  }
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
