// A changed filter applies at once.
const form = document.getElementById("replay-filters");
form.addEventListener("change", (event) => {
  if (event.target.type !== "search") form.requestSubmit();
});
