// Runs in the page's own world. It can hold back the requests that would change the app's back end.
let openRequests = 0;
let holdsWrites = false;
let hearsPushes = true;
let write = null;
let usesDatabase = false;

answers.watchWrites = (hold) => {
  [holdsWrites, write, hearsPushes] = [hold, null, false];
  repeats.clear();
};
answers.write = () => write;
answers.usesDatabase = () => usesDatabase;

const isGraphQuery = (body) => typeof body === "string" && /"query"\s*:\s*"(\s|\\n)*(query\b|\{)/.test(body);

function isHeld(method, url, body) {
  if (/^(GET|HEAD|OPTIONS)$/i.test(method) || isGraphQuery(body)) return false;
  write ??= `${String(method).toUpperCase()} ${String(url).slice(0, 200)}`;
  // The answer to a write may come as a push.
  hearsPushes = true;
  return holdsWrites;
}

// A page that fetches the same thing again each time it arrives would never come to rest.
const MAX_REPEATS = 20;
const repeats = new Map();
function isLooping(url, body) {
  const request = `${url} ${typeof body === "string" ? body : ""}`;
  repeats.set(request, (repeats.get(request) ?? 0) + 1);
  return repeats.get(request) > MAX_REPEATS;
}

const realFetch = window.fetch;
window.fetch = function (input, options) {
  const [method, url] = [options?.method ?? input?.method ?? "GET", input?.url ?? input];
  if (isHeld(method, url, options?.body) || isLooping(url, options?.body)) return new Promise(() => {});
  openRequests++;
  return realFetch.call(window, input, options).finally(() => openRequests--);
};

const opened = new WeakMap();
const { open: realOpen, send: realSend } = XMLHttpRequest.prototype;
XMLHttpRequest.prototype.open = function (method, url, ...rest) {
  opened.set(this, [method, url]);
  return realOpen.call(this, method, url, ...rest);
};
XMLHttpRequest.prototype.send = function (body) {
  const [method, url] = opened.get(this) ?? ["GET", ""];
  if (isHeld(method, url, body) || isLooping(url, body)) return;
  openRequests++;
  this.addEventListener("loadend", () => openRequests--, { once: true });
  realSend.call(this, body);
};

const realSocketSend = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
  const isHeartbeat = typeof data === "string" && data.length <= 4;
  if (isHeartbeat || !isHeld("SEND", this.url)) realSocketSend.call(this, data);
};

for (const name of ["WebSocket", "EventSource"]) {
  window[name] = new Proxy(window[name], {
    construct(...call) {
      const stream = Reflect.construct(...call);
      stream.addEventListener("message", (event) => hearsPushes || event.stopImmediatePropagation());
      return stream;
    },
  });
}

navigation.addEventListener("navigate", (event) => {
  if (event.formData && isHeld("POST", event.destination.url)) event.preventDefault();
});

const realOpenDatabase = IDBFactory.prototype.open;
IDBFactory.prototype.open = function (...args) {
  usesDatabase = true;
  return realOpenDatabase.apply(this, args);
};
