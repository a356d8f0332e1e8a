// Runs in the evaluator's own world, where the page cannot replace what we measure with.
const CALM_FRAMES = 2;
// Script-driven motion is hurried after the first count of frames, and taken for endless after the second.
const HURRY_AFTER = 6;
const ENDLESS_AFTER = 24;
// A page with nothing to read or click yet is still starting up, and gets this much page time.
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
const idle = () => scheduler.postTask(() => {}, { priority: "background" });

function finishAnimations() {
  const running = document.getAnimations().filter((animation) => animation.playState === "running");
  for (const animation of running) {
    if (Number.isFinite(animation.effect?.getComputedTiming().endTime) && animation.playbackRate) animation.finish();
    else if (animation.timeline === document.timeline) animation.cancel();
  }
}

const isBlank = () =>
  !document.body?.innerText.trim() && !document.querySelector("a[href], button, input, select, textarea, img, canvas");
const isStartingUp = () => !ask("takesClicks") || (document.body?.innerText.length ?? 0) < 30;

// Resolves when frames go by with no change. `waiting` says that timers are left, to be skipped to once the
// network is idle.
api.settle = async ({ horizon, maySkip, loading, calmFrames = CALM_FRAMES }) => {
  if (document.readyState === "loading") {
    await new Promise((resolve) => document.addEventListener("readystatechange", resolve, { once: true }));
  }
  const step = () => {
    const state = ask("stepTimer", { horizon, maySkip });
    if (state !== "none" || !loading || !isStartingUp()) return state;
    return ask("stepTimer", { horizon: STARTUP_HORIZON, maySkip });
  };
  let timers;
  for (let calm = 0, frames = 1; calm < calmFrames; frames++) {
    const before = mutations;
    let stepped = false;
    while ((timers = step()) === "ran") {
      stepped = true;
      await idle();
    }
    finishAnimations();
    await nextFrame();
    await idle();
    calm = mutations === before && !stepped ? calm + 1 : 0;
    if (!calm && frames % HURRY_AFTER === 0) ask("skipAhead", 1000);
    if (frames % ENDLESS_AFTER === ENDLESS_AFTER - 4) lately.clear();
    if (frames % ENDLESS_AFTER === 0) lately.forEach((node) => restless.add(node));
    if (frames > 3 * ENDLESS_AFTER) break;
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

api.storage = () => ({ origin: location.origin, local: { ...localStorage }, session: { ...sessionStorage } });
