// Runs in the evaluator's own world, where the page cannot replace what we measure with.
// Script-driven motion that outlasts this many hurried frames is taken for endless.
const ENDLESS_AFTER = 16;
// A page that asks for frame after frame but changes nothing (it draws on a canvas) gets this many.
const QUIET_FRAMES = 3;
// A page with nothing to read or click yet, or that says it is loading, is still starting up, and gets this much page time.
const STARTUP_HORIZON = 10000;

// Nodes that never stop changing. They neither delay settling nor count as the effect of an action.
const restless = new WeakSet();
const lately = new Set();
let mutations = 0;
function countMutations(records) {
  for (const { target } of records) {
    const node = target.nodeType === Node.TEXT_NODE ? target.parentNode : target;
    if (!node || restless.has(node)) continue;
    mutations++;
    lately.add(node);
  }
}
const observer = new MutationObserver(countMutations);
observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });

// The latest navigation that would replace this document, unless it is cancelled or a router takes it over.
let departure = null;
navigation.addEventListener("navigate", (event) => {
  departure = event.destination.sameDocument || event.downloadRequest !== null ? null : event;
});
navigation.addEventListener("currententrychange", () => (departure = null));

const nextFrame = () => new Promise(requestAnimationFrame);
// A page stuck in a loop of small tasks is never idle, yet works. It is given time once, and hardly any after that.
let idlePatience = 2000;
const idle = () =>
  new Promise((resolve) => {
    const timer = setTimeout(() => resolve((idlePatience = 10)), idlePatience);
    scheduler.postTask(() => resolve(clearTimeout(timer)), { priority: "background" });
  });

function finishAnimations() {
  const running = document.getAnimations().filter((animation) => animation.playState === "running");
  for (const animation of running) {
    if (Number.isFinite(animation.effect?.getComputedTiming().endTime) && animation.playbackRate) animation.finish();
    else if (animation.timeline === document.timeline) animation.cancel();
  }
}

const isBlank = () =>
  !document.body?.innerText.trim() && !document.querySelector("a[href], button, input, select, textarea, img, canvas");
function isStartingUp() {
  const text = document.body?.innerText ?? "";
  const placeholder = document.querySelector("[aria-busy=true], [class*=skeleton i], [class*=spinner i]");
  return !ask("takesClicks") || text.length < 30 || /^loading\b/im.test(text) || Boolean(placeholder?.checkVisibility());
}

// How things stood when the last frame began. Scroll events, and observers of size and visibility, come in frames only.
const standing = () => `${mutations} ${scrollX} ${scrollY}`;
let framed = "";

// Resolves when the page is idle and a frame has gone by since its last change. `waiting` says that timers are
// left, to be skipped to once the network is idle.
api.settle = async ({ horizon, maySkip, loading, minFrames = 0 }) => {
  if (document.readyState === "loading") {
    await new Promise((resolve) => document.addEventListener("readystatechange", resolve, { once: true }));
  }
  veil.disabled = false;
  const step = () => {
    const state = ask("stepTimer", { horizon, maySkip });
    if (state !== "none" || !loading || !ask("hasTimers", STARTUP_HORIZON) || !isStartingUp()) return state;
    return ask("stepTimer", { horizon: STARTUP_HORIZON, maySkip });
  };
  let timers;
  for (let frames = 0, quiet = 0; frames < 4 * ENDLESS_AFTER; frames++) {
    finishAnimations();
    do await idle();
    while ((timers = step()) === "ran");
    quiet = standing() === framed ? quiet + 1 : 0;
    const isAnimating = ask("wantsFrame");
    if (quiet > (isAnimating ? QUIET_FRAMES : 0) && frames >= minFrames) break;
    if (isAnimating) ask("skipAhead", 1000);
    if (frames % ENDLESS_AFTER === ENDLESS_AFTER - 4) lately.clear();
    if (frames % ENDLESS_AFTER === ENDLESS_AFTER - 1) lately.forEach((node) => restless.add(node));
    framed = standing();
    finishAnimations();
    await nextFrame();
  }
  lately.clear();
  const leaving = departure !== null && !departure.defaultPrevented;
  departure = null;
  return { waiting: timers === "waiting", leaving, blank: loading && isBlank(), database: ask("usesDatabase") };
};

api.nextChange = (milliseconds) =>
  new Promise((resolve) => {
    new MutationObserver(() => resolve(true)).observe(document, { subtree: true, childList: true });
    setTimeout(() => resolve(false), milliseconds);
  });

// Painting is most of what a page costs, and only a screenshot needs it. Chromium still lays out and hit-tests what
// is this faint, but does not draw it.
const veil = new CSSStyleSheet();
veil.replaceSync(":root { opacity: 0.0001 !important; transition: none !important }");
document.adoptedStyleSheets.push(veil);
api.unveil = () => void (veil.disabled = true);

const itemsOf = (storage) =>
  Object.fromEntries(Array.from({ length: storage.length }, (_, index) => storage.key(index)).sort().map((key) => [key, storage.getItem(key)]));
// An error page has no origin, and no storage either.
api.storage = () =>
  origin === "null" ? {} : { origin, local: itemsOf(localStorage), session: itemsOf(sessionStorage) };
