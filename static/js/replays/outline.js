// The list of steps, which holds only the rows near where it is scrolled to, and the marks on search matches.
import { fragment } from "./pieces.js";

const MOST_MARKS = 300;
const rows = document.getElementById("rows");

const ends = new IntersectionObserver(
  (entries) => entries.filter((entry) => entry.isIntersecting).forEach((entry) => extend(entry.target)),
  { root: rows, rootMargin: "300px" },
);

async function extend(link) {
  ends.unobserve(link);
  const more = await fragment(link.href, link.dataset.part).catch(() => null);
  if (!more || !link.isConnected) return;
  const fromBottom = rows.scrollHeight - rows.scrollTop;
  link.parentElement.replaceWith(more);
  if (link.dataset.part === "earlier") rows.scrollTop = rows.scrollHeight - fromBottom;
  watchEnds();
}

export function watchEnds() {
  ends.disconnect();
  rows.querySelectorAll("[data-part]").forEach((link) => ends.observe(link));
}

export function reveal(list, item) {
  if (!item) return;
  const top = item.offsetTop - list.scrollTop;
  // The list's lower end may lie below the window.
  const height = Math.min(list.clientHeight, Math.max(innerHeight - list.getBoundingClientRect().top, 160));
  if (top < 0 || top + item.offsetHeight * 2 > height) list.scrollTop = item.offsetTop - height / 3;
}

// Returns whether the list has, or would have, a row for this step.
export function markRow(number) {
  rows.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const row = rows.querySelector(`[data-step="${number}"]`);
  row?.setAttribute("aria-current", "step");
  reveal(rows, row);
  const listed = rows.querySelectorAll("[data-step]");
  const isEarlier = rows.querySelector('[data-part="earlier"]') && number < Number(listed[0].dataset.step);
  const isLater = rows.querySelector('[data-part="later"]') && number > Number(listed[listed.length - 1].dataset.step);
  return !isEarlier && !isLater;
}

// Highlighting splits a line into many nodes, so matches are found in the joined text. Returns the first.
export function markMatches(step, query) {
  CSS.highlights?.delete("match");
  if (!query || !CSS.highlights) return null;
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "giu");
  const ranges = [];
  for (const block of step.querySelectorAll(".listing > *, .markdown > *, .todos li")) {
    for (const match of block.textContent.matchAll(pattern)) {
      if (ranges.length === MOST_MARKS) break;
      const range = new Range();
      range.setStart(...place(block, match.index));
      range.setEnd(...place(block, match.index + match[0].length));
      ranges.push(range);
    }
  }
  CSS.highlights.set("match", new Highlight(...ranges));
  return ranges[0] ?? null;
}

function place(block, offset) {
  const walker = document.createTreeWalker(block, NodeFilter.SHOW_TEXT);
  while (walker.nextNode() && offset > walker.currentNode.length) offset -= walker.currentNode.length;
  return [walker.currentNode, offset];
}
