// Runs in the page's own world. Its timers fire only when the evaluator steps them, so a wait costs no real time
// and what a page shows does not depend on how busy the machine is.
const realNow = performance.now.bind(performance);
const realDate = Date.now;
const realFrame = window.requestAnimationFrame.bind(window);
const realRandom = Math.random;
const timers = new Map();
let lastTimerId = 0;
let elapsed = 0; // page time since this load or action began
let skipped = 0; // how far the page's clocks are ahead of the real ones

performance.now = () => realNow() + skipped;
Date.now = () => realDate() + Math.round(skipped);

const frameRequests = new Set();
window.requestAnimationFrame = (callback) => {
  const id = realFrame((time) => frameRequests.delete(id) && callback(time + skipped));
  frameRequests.add(id);
  return id;
};
window.cancelAnimationFrame = (id) => void frameRequests.delete(id);
answers.wantsFrame = () => frameRequests.size > 0;

function schedule(id, callback, delay, args, repeats) {
  const wait = Math.max(Number(delay) || 0, 0);
  // Even a timer of no delay uses up page time, so that an endless chain of them ends.
  timers.set(id, { callback, delay, args, repeats, at: elapsed + Math.max(wait, 4), due: realNow() + skipped + wait });
  return id;
}
window.setTimeout = (callback, delay, ...args) => schedule(++lastTimerId, callback, delay, args, false);
window.setInterval = (callback, delay, ...args) => schedule(++lastTimerId, callback, delay, args, true);
window.clearTimeout = window.clearInterval = (id) => void timers.delete(Number(id));

// A page that shuffles its content loads the same way every time.
let seed = 1;
Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;

let takesClicks = false;
const realListen = EventTarget.prototype.addEventListener;
EventTarget.prototype.addEventListener = function (type, ...rest) {
  takesClicks ||= type === "click";
  return realListen.call(this, type, ...rest);
};
answers.takesClicks = () => takesClicks;

answers.stepTimer = ({ horizon, maySkip }) => {
  let nextId, next;
  for (const [id, timer] of timers) if (timer.at <= horizon && !(next?.at <= timer.at)) [nextId, next] = [id, timer];
  if (!next) return "none";
  const early = next.due - realNow() - skipped;
  if (early > 0 && (!maySkip || openRequests > 0)) return "waiting";
  skipped += Math.max(early, 0);
  elapsed = Math.max(elapsed, next.at);
  timers.delete(nextId);
  if (next.repeats) schedule(nextId, next.callback, next.delay, next.args, true);
  try {
    if (typeof next.callback === "function") next.callback.apply(window, next.args);
    else (0, eval)(String(next.callback));
  } catch (error) {
    reportError(error);
  }
  return "ran";
};

answers.hasTimers = (horizon) => [...timers.values()].some((timer) => timer.at <= horizon);
answers.skipAhead = (milliseconds) => void (skipped += milliseconds);

// Clocks, carousels and polls stop here, so whatever changes next was caused by the action.
answers.stopTimers = () => {
  timers.clear();
  elapsed = 0;
  Math.random = realRandom;
};
