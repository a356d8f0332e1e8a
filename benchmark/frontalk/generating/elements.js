// Scrolls through a page, so that whatever appears on scrolling is there, and lists what can be seen.
async ({ tallest, scrolls }) => {
  const root = document.documentElement;
  const frame = () => new Promise(requestAnimationFrame);
  if (scrolls) {
    for (let top = innerHeight / 2; top < Math.min(root.scrollHeight, tallest) - innerHeight / 2; top += innerHeight) {
      scrollTo({ top, behavior: "instant" });
      await frame();
      await frame();
    }
    scrollTo({ top: 0, behavior: "instant" });
    await frame();
    for (const animation of document.getAnimations()) {
      if (Number.isFinite(animation.effect?.getComputedTiming().endTime) && animation.playbackRate) animation.finish();
    }
  }
  const elements = [];
  const visit = (element, depth) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    const isOnPage = width >= 2 && height >= 2 && x < innerWidth && x + width > 0 && y < tallest && y + height > 0;
    const isSeen = isOnPage && element.checkVisibility({ opacityProperty: true, visibilityProperty: true });
    if (isSeen && elements.length < 5000) {
      const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data);
      const label = ["placeholder", "value", "alt", "aria-label"].map((name) => element.getAttribute(name)).find(Boolean);
      const text = (own.join(" ").trim() || label || "").replace(/\s+/g, " ").slice(0, 70).toWellFormed();
      const id = (element.getAttribute("id") ?? "").toWellFormed();
      elements.push({ id, depth, tag: element.localName, text, box: [x, y, width, height] });
    }
    if (element.localName !== "svg") for (const child of element.children) visit(child, depth + isSeen);
  };
  for (const child of document.body?.children ?? []) visit(child, 0);
  return { elements, height: Math.ceil(Math.max(root.scrollHeight, document.body?.scrollHeight ?? 0)) };
};
