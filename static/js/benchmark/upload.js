// Sends the zip as soon as it is chosen or dropped, with a progress bar. Without this, the form still posts.
const form = document.querySelector("#upload");
if (form) enhance(form);

function enhance(form) {
  const input = form.elements.archive;
  const zone = form.querySelector(".dropzone");
  const sending = form.querySelector(".sending");
  const [label, bar, stop] = sending.children;
  const problems = document.querySelector("#problems");
  input.classList.add("visually-hidden");
  form.querySelector(".button.primary").hidden = true;

  function show(list) {
    const items = list.map((text) => Object.assign(document.createElement("li"), { textContent: text }));
    problems.querySelector("ul").replaceChildren(...items);
    problems.hidden = !list.length;
    sending.hidden = true;
    zone.hidden = false;
    input.value = "";
  }

  function send(file) {
    if (file.size > Number(form.dataset.mostBytes)) {
      return show([`${file.name} is larger than the limit of ${form.dataset.mostText} a zip.`]);
    }
    show([]);
    zone.hidden = true;
    sending.hidden = false;
    label.textContent = `Uploading ${file.name}`;
    bar.value = 0;

    const body = new FormData(form);
    body.set("archive", file);
    // fetch() cannot report how much has been sent.
    const request = new XMLHttpRequest();
    request.open("POST", form.action);
    request.setRequestHeader("Accept", "application/json");
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => {
      bar.value = loaded / total;
      label.textContent = `Uploading ${file.name}: ${Math.floor(bar.value * 100)}%`;
    };
    request.upload.onload = () => (label.textContent = `Checking ${file.name}`);
    request.onload = () => {
      if (request.response?.next) location.assign(request.response.next);
      else show(request.response?.problems ?? [explain(request.status)]);
    };
    request.onerror = () => show(["The upload was cut off, and nothing was kept. Reload the page and try again."]);
    request.onabort = () => show([]);
    stop.onclick = () => request.abort();
    request.send(body);
  }

  input.addEventListener("change", () => input.files[0] && send(input.files[0]));
  addEventListener("pageshow", ({ persisted }) => persisted && show([]));
  // The whole window takes the drop, or a near miss would leave the page for the file.
  addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("is-target");
  });
  addEventListener("dragleave", () => zone.classList.remove("is-target"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("is-target");
    const { files, items } = event.dataTransfer;
    if (zone.hidden || !files.length) return;
    if (files.length > 1) show(["Drop one zip at a time. Several runs and rounds can share a zip."]);
    else if (items[0].webkitGetAsEntry()?.isDirectory) show([`${files[0].name} is a folder. Zip it first.`]);
    else send(files[0]);
  });
}

function explain(status) {
  if (status === 413) return "The zip is larger than this site's server accepts.";
  if (status < 500) return "Your session has ended. Reload the page and try again.";
  return `The site failed with error ${status}. Try again in a moment.`;
}
