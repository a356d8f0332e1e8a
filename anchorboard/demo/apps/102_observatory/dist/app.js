import { logbook, signIn, tonight } from "/views.js";

const ACCOUNT = { email: "admin@test.com", password: "Admin1234!" };
const routes = { "/": tonight, "/logbook": logbook, "/signin": signIn };
const app = document.getElementById("app");
const one = (selector) => app.querySelector(selector);

function render() {
  if (!localStorage.getItem("token") && location.pathname !== "/signin") {
    history.replaceState(null, "", "/signin");
  }
  const view = routes[location.pathname];
  app.innerHTML = view ? view() : '<h1 class="lost">Nothing at these coordinates</h1>';
}

function go(path) {
  history.pushState(null, "", path);
  render();
}

app.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="/"]');
  if (link) {
    event.preventDefault();
    if (link.id === "leave") localStorage.removeItem("token");
    go(link.pathname);
  }
  const toggle = event.target.closest("[aria-pressed]");
  if (toggle) toggle.ariaPressed = String(toggle.ariaPressed !== "true");
  if (toggle?.id === "reveal") one("#password").type = toggle.ariaPressed === "true" ? "text" : "password";
});

app.addEventListener("beforetoggle", ({ target, newState }) => {
  one(`[popovertarget="${target.id}"]`).ariaExpanded = String(newState === "open");
}, true);

app.addEventListener("input", ({ target }) => {
  if (target.id !== "search") return;
  for (const row of app.querySelectorAll(".queue li")) {
    row.hidden = !row.textContent.toLowerCase().includes(target.value.toLowerCase());
  }
});

app.addEventListener("submit", (event) => {
  event.preventDefault();
  const form = Object.fromEntries(new FormData(event.target));
  if (event.target.id === "entry") {
    one('[role="status"]').textContent = `Saved ${form.object}.`;
  } else if (form.email === ACCOUNT.email && form.password === ACCOUNT.password) {
    localStorage.setItem("token", "demo-session");
    go("/");
  } else {
    one('[role="alert"]').textContent = "That email and password do not match.";
  }
});

addEventListener("popstate", render);
render();
