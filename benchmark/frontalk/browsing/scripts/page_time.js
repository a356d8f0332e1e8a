// Runs in the page's own world, after clock.js. Page time passes only when the judge's tab lets it, so it stands still
// while the model thinks, and every frame shows the same instant however busy the machine is.
const FRAME_MS = 16;
// A page with more than this is breeding them.
const MOST_TIMERS = 2000;
Math.random = realRandom;

let openedAt = realDate();
performance.addEventListener("anchorboard-date", ({ detail }) => (openedAt = detail), { once: true });
// Reading the clock moves it a little, so that a loop that waits on it ends.
let readings = 0;
performance.now = () => elapsed + ++readings / 1000;
Date.now = () => Math.round(openedAt + performance.now());
window.Date = new Proxy(Date, {
  construct: (date, args, target) => Reflect.construct(date, args.length ? args : [Date.now()], target),
  apply: (date) => new date(Date.now()).toString(),
});

window.requestAnimationFrame = (callback) =>
  schedule(++lastTimerId, () => callback(performance.now()), FRAME_MS - (elapsed % FRAME_MS), [], false);
window.cancelAnimationFrame = window.clearTimeout;

answers.untilTimer = () => {
  let soonest = Infinity;
  for (const { at } of timers.values()) soonest = Math.min(soonest, at);
  return timers.size ? Math.max(soonest - elapsed, 0) : null;
};
answers.pass = (milliseconds) => (elapsed += milliseconds);
answers.runTimer = () => {
  if (timers.size > MOST_TIMERS) timers.clear();
  // Real time has no say here.
  for (const timer of timers.values()) timer.due = -Infinity;
  return answers.stepTimer({ horizon: elapsed, maySkip: true }) === "ran";
};

// The browser scrolls at once, so no frame can show that a page asked for a smooth scroll.
let scrolledSmoothly = false;
for (const holder of [window, Element.prototype]) {
  for (const name of ["scroll", "scrollTo", "scrollBy", "scrollIntoView"].filter((name) => holder[name])) {
    const scroll = holder[name];
    holder[name] = function (...args) {
      scrolledSmoothly ||= args[0]?.behavior === "smooth";
      return scroll.apply(this, args);
    };
  }
}
answers.scrolledSmoothly = () => ([scrolledSmoothly] = [false, scrolledSmoothly])[1];

// Video and audio keep real time, of which a film takes next to none. So they are wound on by the page's.
const started = new Set();
const realPlay = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  // One made with `new Audio()` is in no document.
  started.add(this);
  return realPlay.call(this);
};
const media = () => [...new Set([...started, ...document.querySelectorAll("video, audio")])];
const playing = () => media().filter((each) => !each.paused && Number.isFinite(each.duration));
answers.isPlaying = () => playing().length > 0;
answers.isBuffering = () =>
  media().some((each) => {
    const needed = each.autoplay || !each.paused ? each.HAVE_ENOUGH_DATA : each.HAVE_METADATA;
    return !each.error && (each.seeking || (each.networkState === each.NETWORK_LOADING && each.readyState < needed));
  });
answers.playOn = (milliseconds) => {
  for (const each of playing()) {
    const time = each.currentTime + (each.playbackRate * milliseconds) / 1000;
    each.currentTime = each.loop ? time % each.duration || 0 : time;
  }
};
