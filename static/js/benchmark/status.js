// Keeps a submission's status current. Only the parts that changed are replaced, so focus and clicks survive.
const status = document.querySelector("#status");
const offline = document.querySelector("#offline");
const pause = Math.max(1000, 25 * status.querySelectorAll("tr").length);
const shown = new Map();
const chosen = new Map();

// Each answer carries a newly masked CSRF token, which is no change.
const comparable = (part) => part.innerHTML.replace(/<input type="hidden"[^>]*>/, "");

function update(fresh) {
  for (const part of [...fresh.children]) {
    const html = comparable(part);
    if (shown.get(part.id) === html) continue;
    shown.set(part.id, html);
    for (const log of part.querySelectorAll("details")) log.open = chosen.get(log.id) ?? log.open;
    document.getElementById(part.id).replaceWith(part);
  }
  status.dataset.state = fresh.dataset.state;
  return "live" in fresh.dataset;
}

async function poll() {
  let isLive = true;
  try {
    if (!document.hidden) {
      const response = await fetch(location.pathname, { headers: { "X-Status-Only": "true" } });
      if (response.status === 404) return location.reload();
      const page = new DOMParser().parseFromString(await response.text(), "text/html");
      isLive = update(page.querySelector("#status"));
      offline.hidden = true;
    }
  } catch {
    offline.hidden = false;
  }
  if (isLive) setTimeout(poll, status.dataset.state === "held" ? 5000 : pause);
}

for (const part of status.children) shown.set(part.id, comparable(part));
status.addEventListener("click", ({ target }) => {
  if (target.matches("summary")) chosen.set(target.parentElement.id, !target.parentElement.open);
});
setTimeout(poll, 1000);
