// Runs in our own world, after settle.js. The tab has stopped the animation clock, and this moves it with the timers.
// A page whose timers take more real time than this in one advance loses the rest of their ticks.
const REAL_TIME_MS = 1500;
// Animations that end within this of each other end in one frame.
const SHORTEST_SLICE_MS = 100;

function* elementsIn(root) {
  for (const element of root.querySelectorAll("*")) {
    // A form's fields hide its own members of the same name, such as `matches` or `children`.
    if (element instanceof HTMLFormElement) continue;
    yield element;
    if (element.shadowRoot) yield* elementsIn(element.shadowRoot);
  }
}

function animatedRoots() {
  const inner = Array.from(elementsIn(document), (element) => element.shadowRoot ?? element.contentDocument);
  return [document, ...inner.filter(Boolean)];
}

const runningIn = (roots) =>
  roots
    .flatMap((root) => root.getAnimations())
    .filter((each) => each.playState === "running" && each.playbackRate && typeof each.currentTime === "number");

function untilEnd({ effect, currentTime, playbackRate }) {
  const end = playbackRate > 0 ? (effect?.getComputedTiming().endTime ?? 0) : 0;
  return (end - currentTime) / playbackRate;
}

function isInWindow(element) {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return right >= 0 && bottom >= 0 && left <= innerWidth && top <= innerHeight;
}
// Something that slides in may start outside the window.
const mayShow = (animation) =>
  Number.isFinite(untilEnd(animation)) || !animation.effect?.target || isInWindow(animation.effect.target);

// The tab can stop a document's animation clock only once it has loaded. Until then, this holds its animations.
const hold = new CSSStyleSheet();
hold.replaceSync("*, ::before, ::after { animation-play-state: paused !important }");
document.adoptedStyleSheets.push(hold);

let remarks = new Set();
let wantsDownload = false;
navigation.addEventListener("navigate", (event) => {
  const { url } = event.destination;
  const isOurs = url.startsWith("data:") || new URL(url).origin === location.origin;
  wantsDownload ||= isOurs && event.downloadRequest !== null;
  if (isOurs || !event.cancelable) return;
  event.preventDefault();
  remarks.add(JSON.stringify(["outside", url]));
});
addEventListener("invalid", ({ target }) => remarks.add(JSON.stringify(["invalid", target.validationMessage])), true);
let scrolledByPage = false;
addEventListener("scroll", () => (scrolledByPage = true));

// Only once: a page that later calls document.write() is "loading" again, and may stay so for ever.
const parsed = new Promise((resolve) => {
  if (document.readyState === "loading") document.addEventListener("readystatechange", resolve, { once: true });
  else resolve();
});

// In real time. Once it has run out, this document's media are not waited for again.
let mediaPatience = 5000;
async function buffered() {
  for (const giveUp = performance.now() + mediaPatience; mediaPatience && ask("isBuffering"); ) {
    await new Promise((resolve) => setTimeout(resolve, 10));
    if (performance.now() > giveUp) mediaPatience = 0;
  }
}

// The browser's own player acts on a click only when it is sure that no second one follows.
let toggled = null;
function awaitToggle({ target }) {
  if (!(target instanceof HTMLVideoElement && target.controls)) return;
  toggled = new Promise((resolve) => {
    for (const type of ["play", "pause"]) target.addEventListener(type, resolve, { once: true });
    setTimeout(resolve, 2000);
  });
}
addEventListener("click", awaitToggle, true);

// Lets this much page time pass. `quiet` is how long nothing more will happen: null for ever.
api.advance = async (milliseconds) => {
  await Promise.all([parsed, toggled]);
  if (milliseconds) ask("playOn", milliseconds);
  await buffered();
  const isLeaving = () => departure !== null && !departure.defaultPrevented;
  const giveUp = performance.now() + REAL_TIME_MS;
  const roots = animatedRoots();
  if (!hold.disabled) {
    hold.disabled = true;
    for (const animation of runningIn(roots)) if (animation.playbackRate > 0) animation.currentTime = 0;
  }
  for (let left = milliseconds; left > 0 && !isLeaving(); ) {
    const animations = runningIn(roots);
    const untilAnimation = Math.max(Math.min(...animations.map(untilEnd)), SHORTEST_SLICE_MS);
    const isLate = performance.now() > giveUp;
    const slice = isLate ? left : Math.min(left, ask("untilTimer") ?? left, untilAnimation);
    for (const animation of animations) {
      if (untilEnd(animation) <= slice) animation.finish();
      else animation.currentTime += slice * animation.playbackRate;
    }
    ask("pass", slice);
    left -= slice;
    // The events of an animation's end come with the next frame.
    if (animations.some((animation) => animation.playState === "finished")) await nextFrame();
    while (ask("runTimer") && performance.now() < giveUp + REAL_TIME_MS) await scheduler.postTask(() => {});
  }
  if (standing() !== framed) await nextFrame();
  await idle();
  if (mediaPatience && ask("isBuffering")) await buffered().then(idle);
  framed = standing();
  const isSmooth = scrolledByPage && getComputedStyle(document.documentElement).scrollBehavior === "smooth";
  if (ask("scrolledSmoothly") || isSmooth) remarks.add(JSON.stringify(["smooth", ""]));
  const state = {
    quiet: runningIn(roots).some(mayShow) || ask("isPlaying") ? 0 : ask("untilTimer"),
    age: ask("pass", 0),
    leaving: isLeaving(),
    download: wantsDownload,
    remarks: Array.from(remarks, (remark) => JSON.parse(remark)),
  };
  [departure, wantsDownload, scrolledByPage, remarks] = [null, false, false, new Set()];
  return state;
};
