// Offers the cap that suits the chosen mode, unless one has been typed.
document.addEventListener("input", ({ target }) => {
  const cap = target.form?.elements.cap_usd;
  if (target === cap) cap.dataset.typed = "";
  else if (cap && target.name === "mode" && !("typed" in cap.dataset)) cap.value = target.dataset.cap;
});
