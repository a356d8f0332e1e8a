const borrowed = new Set();
const list = document.getElementById("packets");

function card(seed) {
  const item = document.createElement("li");
  item.innerHTML = `<h2>${seed.name}</h2><p>${seed.note}</p>`;
  const button = item.appendChild(document.createElement("button"));
  button.textContent = `${borrowed.has(seed) ? "Return" : "Borrow"} ${seed.name.toLowerCase()}`;
  button.onclick = () => {
    if (!borrowed.delete(seed)) borrowed.add(seed);
    draw();
  };
  return item;
}

function draw() {
  const words = document.getElementById("search").value.toLowerCase();
  const shown = SEEDS.filter((seed) => seed.name.toLowerCase().includes(words));
  list.replaceChildren(...shown.map(card));
  document.getElementById("basket").textContent = `Basket: ${borrowed.size || "empty"}`;
}

document.getElementById("search").addEventListener("input", draw);
draw();
