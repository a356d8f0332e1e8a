// The player. Every state is a URL that the server can draw whole; this makes moving between them instant.
import { markMatches, markRow, reveal, watchEnds } from "./outline.js";
import { forgetPieces, fragment, piece } from "./pieces.js";

const STEP_MILLISECONDS = 1400;
const SEARCH_DELAY = 180;
const byId = (id) => document.getElementById(id);
const viewer = byId("viewer");
const { base } = viewer.dataset;
let count = Number(viewer.dataset.count);
const searchBox = byId("search").elements.q;
const positionBox = byId("position").elements.step;
const scrubber = byId("scrubber");

let shown = new URL(location.href);
let pending = Promise.resolve();
let latestRequest = 0;
let playTimer = null;

const step = () => byId("step").dataset;
const isPlaying = () => byId("play").getAttribute("aria-pressed") === "true";
const selectionOf = (url) => ["q", "show", "agent", "skip"].map((key) => url.searchParams.getAll(key)).join("\n");

function urlOf(number, from = shown) {
  const url = new URL(`${base}${number}/${from.search}`, from);
  url.searchParams.delete("all");
  return url;
}

async function show(url, { record = "replace", keepScroll = false } = {}) {
  const request = ++latestRequest;
  const isNewSelection = selectionOf(url) !== selectionOf(shown);
  let content;
  try {
    content = await fragment(url, isNewSelection ? "viewer" : "step");
  } catch {
    // A whole page load shows what is wrong: signed out, deleted, or the server is down.
    if (request === latestRequest) location.assign(url);
    return;
  }
  if (request !== latestRequest) return;
  const focused = document.activeElement.id;
  const treeScroll = byId("tree")?.scrollTop;
  if (isNewSelection) swapOutline(content);
  byId("step").replaceWith(content.getElementById("step"));
  if (focused && document.activeElement.id !== focused) byId(focused)?.focus({ preventScroll: true });
  if (byId("tree")) byId("tree").scrollTop = treeScroll ?? 0;
  shown = new URL(`${base}${step().number}/${url.search}`, url);
  if (record) remember(record);
  if (!keepScroll && viewer.getBoundingClientRect().top < 0) viewer.scrollIntoView();
  byId("announcement").textContent = isPlaying() ? "" : `Step ${step().number}: ${viewer.querySelector("h2").textContent}`;
  settle(keepScroll);
}

function remember(record) {
  try {
    history[`${record}State`](null, "", shown);
  } catch {
    // Safari refuses more than a few changes a second. The next one catches up.
  }
}

function swapOutline(content) {
  for (const id of ["bars", "filters", "found", "rows"]) byId(id).replaceChildren(...content.getElementById(id).childNodes);
  byId("rows").scrollTop = 0;
  watchEnds();
}

function moveCursor(number) {
  byId("cursor").style.setProperty("--at", number);
  scrubber.value = positionBox.value = number;
}

// Brings everything around the step into line with it.
function settle(keepScroll) {
  const { number, previous, next, nextError } = step();
  if (scrubTarget === null) moveCursor(number);
  for (const [id, target] of [["previous", previous], ["next", next], ["next-error", nextError]]) {
    if (target) byId(id).href = urlOf(target);
    else byId(id).removeAttribute("href");
  }
  const query = shown.searchParams.get("q") ?? "";
  if (document.activeElement !== searchBox) searchBox.value = query;
  if (byId("tree")) reveal(byId("tree"), byId("tree").querySelector("[aria-current]"));
  const match = markMatches(byId("step"), query.trim())?.getBoundingClientRect();
  if (match && !keepScroll && match.bottom > innerHeight) scrollBy(0, match.top - innerHeight / 2);
  if (!markRow(number) && scrubTarget === null) refreshOutline();
  if (next) piece(urlOf(next), "step").catch(() => {});
}

async function refreshOutline() {
  const url = shown;
  const content = await fragment(urlOf(step().number), "around").catch(() => null);
  if (!content || selectionOf(url) !== selectionOf(shown)) return;
  byId("rows").replaceChildren(content);
  byId("rows").scrollTop = 0;
  watchEnds();
  markRow(step().number);
}

// The log has grown. A reader on the last step moves on with it, and any other stays where they are.
export async function catchUp() {
  const [url, request, number] = [shown, latestRequest, step().number];
  const isFollowing = Number(number) === count && !selectionOf(url).trim();
  const response = await fetch(urlOf(number));
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const grown = page.getElementById("viewer");
  if (!grown || request !== latestRequest) return;
  forgetPieces();
  count = Number(grown.dataset.count);
  scrubber.max = positionBox.max = count;
  byId("cursor").style.setProperty("--of", count);
  byId("bars").setAttribute("viewBox", page.getElementById("bars").getAttribute("viewBox"));
  for (const id of ["replay-head", "notes", "count", "next-error"]) byId(id).replaceWith(page.getElementById(id));
  const listScroll = byId("rows").scrollTop;
  swapOutline(page);
  byId("rows").scrollTop = listScroll;
  await show(isFollowing ? urlOf(count) : url, { keepScroll: true });
}

// Keys pressed faster than the server answers still each count.
function move(direction) {
  pending = pending.then(() => step()[direction] && show(urlOf(step()[direction])));
  return pending;
}

function setPlaying(playing) {
  byId("play").setAttribute("aria-pressed", playing);
  clearTimeout(playTimer);
  if (!playing) return;
  playTimer = setTimeout(async () => {
    await move("next");
    setPlaying(isPlaying() && Boolean(step().next));
  }, STEP_MILLISECONDS / byId("speed").value);
}

async function togglePlaying() {
  if (!isPlaying() && !step().next) await show(new URL(base + shown.search, shown));
  setPlaying(!isPlaying());
}

function showList(isOpen) {
  viewer.classList.toggle("shows-list", isOpen);
  byId("toggle-list").setAttribute("aria-expanded", isOpen);
  if (isOpen) markRow(step().number);
}

// While it is dragged, one request is under way at a time, for wherever the handle is by then.
let scrubTarget = null;
async function scrub(number) {
  const isIdle = scrubTarget === null;
  scrubTarget = number;
  setPlaying(false);
  moveCursor(number);
  if (!isIdle) return;
  for (let asked = null; asked !== scrubTarget; ) await show(urlOf((asked = scrubTarget)));
  scrubTarget = null;
  settle(true);
}

function search() {
  const url = new URL(base + urlOf(1).search, shown);
  url.searchParams.delete("skip");
  url.searchParams.set("q", searchBox.value.trim());
  if (!searchBox.value.trim()) url.searchParams.delete("q");
  if (selectionOf(url) === selectionOf(shown)) return false;
  setPlaying(false);
  pending = show(url.searchParams.has("q") ? url : urlOf(step().number, url), { record: shown.searchParams.has("q") ? "replace" : "push" });
  return true;
}

function withOpenTab(url) {
  for (const key of ["view", "file"]) {
    if (shown.searchParams.has(key)) url.searchParams.set(key, shown.searchParams.get(key));
    else url.searchParams.delete(key);
  }
  return url;
}

viewer.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.button || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
  let url = new URL(link.href);
  if (url.origin !== location.origin || !url.pathname.startsWith(base) || !url.pathname.endsWith("/")) return;
  event.preventDefault();
  if (!link.closest(".segments")) setPlaying(false);
  if (link.matches(".control")) return move(link.id);
  // The list and the filters outlive the step and the tab that they were drawn for.
  if (link.closest("#outline, #filters")) url = withOpenTab(url);
  if (link.matches("[data-stay]")) url = urlOf(step().number, url);
  if (link.matches("[data-step]")) showList(false);
  pending = show(url, { record: "push", keepScroll: link.matches("[data-keep-scroll]") });
});

const KEYS = {
  ArrowLeft: () => move("previous"),
  ArrowRight: () => move("next"),
  k: () => move("previous"),
  j: () => move("next"),
  e: () => move("nextError"),
  Home: () => scrub(1),
  End: () => scrub(count),
  s: () => byId("tab-step").click(),
  f: () => byId("tab-files").click(),
  r: () => byId("tab-raw").click(),
  "/": () => (showList(true), searchBox.select()),
  " ": togglePlaying,
};

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && event.target === searchBox) return event.preventDefault(), searchBox.blur();
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const isTyping = event.target.matches("input:not([type=range]), select, textarea");
  const isPressing = key === " " && event.target.matches("button, summary");
  if (!KEYS[key] || isTyping || isPressing || event.metaKey || event.ctrlKey || event.altKey) return;
  event.preventDefault();
  if (!" sfr".includes(key)) setPlaying(false);
  KEYS[key]();
});

// A native slider's ends are inset by its handle, so the pointer is mapped to the bars here.
function scrubToPointer(event) {
  const { left, width } = byId("bars").getBoundingClientRect();
  scrub(Math.min(Math.max(Math.ceil(((event.clientX - left) / width) * count), 1), count));
}
const timeline = scrubber.parentElement;
timeline.addEventListener("pointerdown", (event) => {
  timeline.setPointerCapture(event.pointerId);
  scrubToPointer(event);
});
timeline.addEventListener("pointermove", (event) => timeline.hasPointerCapture(event.pointerId) && scrubToPointer(event));
scrubber.addEventListener("input", () => scrub(Number(scrubber.value)));

let searchTimer;
searchBox.addEventListener("input", () => {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(search, SEARCH_DELAY);
});
byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  clearTimeout(searchTimer);
  if (!search()) move("next");
});
byId("position").addEventListener("submit", (event) => {
  event.preventDefault();
  positionBox.blur();
  scrub(positionBox.valueAsNumber);
});
byId("play").addEventListener("click", togglePlaying);
byId("speed").addEventListener("change", () => setPlaying(isPlaying()));
byId("toggle-list").addEventListener("click", () => showList(!viewer.classList.contains("shows-list")));
addEventListener("popstate", () => {
  setPlaying(false);
  show(new URL(location.href), { record: null });
});

settle(false);
watchEnds();
viewer.dataset.ready = "";
