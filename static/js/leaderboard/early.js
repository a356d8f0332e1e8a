// A form that was changed before htmx had loaded would go on showing choices that the page does not reflect.
function isChanged(field) {
  if (field.options) return field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
  return field.checked !== field.defaultChecked || (field.type === "search" && field.value !== field.defaultValue);
}

document.addEventListener("htmx:afterProcessNode", ({ target }) => {
  if (!target.matches("form[hx-trigger]")) return;
  const field = [...target.elements].find(isChanged);
  for (const type of ["input", "change"]) field?.dispatchEvent(new Event(type, { bubbles: true }));
});
