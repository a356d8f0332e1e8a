const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

for (const button of all("[aria-pressed]")) {
  button.addEventListener("click", () => {
    button.ariaPressed = String(button.ariaPressed !== "true");
  });
}

for (const panel of all("[popover]")) {
  panel.addEventListener("beforetoggle", (event) => {
    one(`[popovertarget="${panel.id}"]`).ariaExpanded = String(event.newState === "open");
  });
}

function filterTrails() {
  const words = one("#filter").value.trim().toLowerCase();
  const tags = all('[data-tag][aria-pressed="true"]').map((chip) => chip.dataset.tag);
  for (const trail of all("[data-tags]")) {
    const named = trail.querySelector("h3").textContent.toLowerCase().includes(words);
    trail.hidden = !named || !tags.every((tag) => trail.dataset.tags.includes(tag));
  }
}

if (one(".explorer")) {
  one("#filter").value = new URLSearchParams(location.search).get("q") ?? "";
  one("#filter").addEventListener("input", filterTrails);
  one(".chips").addEventListener("click", filterTrails);
  one("#zoom").addEventListener("click", ({ target }) => {
    target.textContent = one(".map").classList.toggle("zoomed") ? "−" : "+";
  });
  filterTrails();
}

if (one(".report")) {
  one("#photo").addEventListener("click", () => one("#photo-file").click());
  one("#photo-file").addEventListener("change", ({ target }) => {
    one("#photo b").textContent = target.files[0]?.name ?? "Attach a photo";
  });
  one("#conditions").addEventListener("submit", (event) => {
    event.preventDefault();
    one('[role="status"]').textContent = `Thank you. Noted for ${one("#where").value}.`;
  });
}
