// The overlay viewer: zoom, pan, the slider and picking an anchor. The server draws everything; this only moves it.
const MOST_ZOOM = 8;
const ZOOM_STEP = 1.5;
const DRAG_THRESHOLD = 4;

const param = (name) => new URLSearchParams(location.search).get(name);
const clampZoom = (zoom) => Math.min(Math.max(zoom || 1, 1), MOST_ZOOM);

// These outlive a swap of the viewer's markup, and are mirrored in the URL.
const state = { layout: param("layout") || "side", zoom: clampZoom(Number(param("zoom"))), anchor: param("anchor") };
let viewer;
// Where the panes were scrolled to, while a filter redraws the same page.
let positions = [];

function stateParams() {
  return {
    layout: state.layout === "side" ? null : state.layout,
    zoom: state.zoom === 1 ? null : state.zoom.toFixed(2),
    anchor: state.anchor,
  };
}

function remember() {
  const url = new URL(location);
  for (const [name, value] of Object.entries(stateParams())) {
    if (value) url.searchParams.set(name, value);
    else url.searchParams.delete(name);
  }
  history.replaceState(history.state, "", url);
}

class Viewer {
  constructor(root) {
    this.root = root;
    this.viewports = this.all(".viewport");
    this.mockup = root.querySelector(".sheet");
    this.list = root.querySelector(".anchor-list");
    this.slider = root.querySelector(".slider input");
    this.leader = null;
    for (const viewport of this.viewports) this.watch(viewport);
    root.addEventListener("click", (event) => this.onClick(event));
    root.addEventListener("pointerover", (event) => this.flag("hovered", event.target.closest("[data-anchor]")?.dataset.anchor));
    this.list?.addEventListener("toggle", (event) => this.onToggle(event.target), true);
    this.slider?.addEventListener("input", () => this.split());
    new ResizeObserver(() => this.split()).observe(root);

    if (this.slider && viewer?.slider) this.slider.value = viewer.slider.value;
    this.setLayout(state.layout);
    this.setZoom(state.zoom);
    positions.forEach((position, index) => this.viewports[index].scrollTo(...position));
    const strip = root.querySelector(".page-strip");
    const tab = strip?.querySelector("[aria-current]");
    if (tab) strip.scrollLeft = tab.offsetLeft - (strip.clientWidth - tab.offsetWidth) / 2;
    state.anchor = this.list?.querySelector("[open]")?.dataset.anchor ?? null;
    if (state.anchor) this.reveal();
  }

  all(selector) {
    return [...this.root.querySelectorAll(selector)];
  }

  get shown() {
    return this.viewports.filter((viewport) => viewport.clientWidth);
  }

  watch(viewport) {
    // Panes follow the one that is being used. Were they all to lead, a short page would drag a tall one back.
    for (const type of ["pointerdown", "pointermove", "wheel", "keydown"]) {
      viewport.addEventListener(type, () => (this.leader = viewport), { passive: true });
    }
    viewport.addEventListener("scroll", () => {
      if (this.leader === viewport) {
        for (const other of this.viewports) if (other !== viewport) other.scrollTo(viewport.scrollLeft, viewport.scrollTop);
      }
      this.split();
    });
    viewport.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      const frame = viewport.getBoundingClientRect();
      this.setZoom(state.zoom * Math.exp(-event.deltaY / 300), [event.clientX - frame.left, event.clientY - frame.top]);
      // Browsers limit how often the URL may be replaced.
      clearTimeout(this.settling);
      this.settling = setTimeout(remember, 200);
    }, { passive: false });
    viewport.addEventListener("pointerdown", (event) => this.drag(viewport, event));
  }

  drag(viewport, start) {
    this.dragged = false;
    if (start.pointerType !== "mouse" || start.button !== 0 || start.target === viewport) return;
    const [left, top] = [viewport.scrollLeft, viewport.scrollTop];
    const ending = new AbortController();
    addEventListener("pointermove", (event) => {
      const [across, down] = [event.clientX - start.clientX, event.clientY - start.clientY];
      this.dragged ||= Math.hypot(across, down) > DRAG_THRESHOLD;
      this.leader = viewport;
      viewport.classList.toggle("dragging", this.dragged);
      if (this.dragged) viewport.scrollTo(left - across, top - down);
    }, { signal: ending.signal });
    addEventListener("pointerup", () => {
      ending.abort();
      viewport.classList.remove("dragging");
    }, { once: true });
  }

  onClick(event) {
    const mark = event.target.closest(".mark");
    const { zoom, layout } = event.target.closest("button")?.dataset ?? {};
    if (mark && this.dragged) event.preventDefault();
    else if (mark && this.list && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      const details = this.details(mark.dataset.anchor);
      details.open = !details.open;
      // On a narrow screen the list is under the panes, out of sight.
      if (this.list.getBoundingClientRect().top > mark.closest(".panes").getBoundingClientRect().bottom) {
        this.list.scrollIntoView({ block: "nearest" });
      }
    } else if (zoom || layout) {
      if (layout) this.setLayout(layout);
      else this.setZoom({ in: state.zoom * ZOOM_STEP, out: state.zoom / ZOOM_STEP, fit: 1 }[zoom]);
      if (state.anchor) this.reveal();
      remember();
    }
  }

  details(anchor) {
    return this.list.querySelector(`[data-anchor="${CSS.escape(anchor)}"]`);
  }

  onToggle(details) {
    if (!details.open && state.anchor !== details.dataset.anchor) return;
    state.anchor = details.open ? details.dataset.anchor : null;
    this.flag("selected", state.anchor);
    if (state.anchor) this.reveal();
    remember();
  }

  flag(name, anchor) {
    for (const shape of this.all(".sheet [data-anchor]")) shape.classList.toggle(name, shape.dataset.anchor === anchor);
  }

  // Brings the chosen anchor into view in every pane and in the list, without moving the page itself.
  reveal() {
    this.leader = null;
    for (const viewport of this.shown) {
      const mark = viewport.querySelector(".mark.selected");
      if (!mark) continue;
      const [box, frame] = [mark.getBoundingClientRect(), viewport.getBoundingClientRect()];
      if (box.top < frame.top || box.bottom > frame.bottom || box.left < frame.left || box.right > frame.right) {
        viewport.scrollBy((box.left + box.right - frame.left - frame.right) / 2, (box.top + box.bottom - frame.top - frame.bottom) / 2);
      }
    }
    const { offsetTop, offsetHeight } = this.details(state.anchor);
    this.list.scrollTop = Math.min(offsetTop, Math.max(this.list.scrollTop, offsetTop + offsetHeight - this.list.clientHeight));
  }

  // Keeps the page's point under `focus` where it is; by default, the middle of the top edge.
  setZoom(zoom, focus) {
    const ratio = clampZoom(zoom) / state.zoom;
    const targets = this.shown.map((viewport) => {
      const [x, y] = focus ?? [viewport.clientWidth / 2, 0];
      return [viewport, (viewport.scrollLeft + x) * ratio - x, (viewport.scrollTop + y) * ratio - y];
    });
    state.zoom = clampZoom(zoom);
    this.root.style.setProperty("--zoom", state.zoom);
    for (const [viewport, left, top] of targets) viewport.scrollTo(left, top);
    this.root.querySelector('[data-zoom="fit"]').textContent = state.zoom === 1 ? "Fit" : `${state.zoom.toFixed(1)}×`;
  }

  setLayout(wanted) {
    const buttons = this.all("button[data-layout]");
    const layout = buttons.some((button) => button.dataset.layout === wanted) ? wanted : "side";
    state.layout = wanted;
    this.root.dataset.layout = layout;
    for (const button of buttons) button.setAttribute("aria-pressed", button.dataset.layout === layout);
    if (!this.slider) return;
    const sliding = layout === "slider";
    this.slider.parentElement.hidden = !sliding;
    this.mockup.classList.toggle("over", sliding);
    this.viewports[sliding ? 1 : 0].append(this.mockup);
    this.split();
  }

  split() {
    if (this.root.dataset.layout !== "slider") return;
    const { scrollLeft, clientWidth } = this.viewports[1];
    this.mockup.style.setProperty("--split", `${scrollLeft + (clientWidth * this.slider.value) / 100}px`);
  }
}

function start() {
  const root = document.querySelector(".viewer");
  if (root && root !== viewer?.root) viewer = new Viewer(root);
}

// Changing the rules keeps the chosen anchor. Another page or a filter lets go of it.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  positions = detail.elt.id === "choices" ? viewer.viewports.map((pane) => [pane.scrollLeft, pane.scrollTop]) : [];
  if (!detail.elt.closest(".viewer")) return;
  for (const [name, value] of Object.entries(stateParams())) {
    if (value && (name !== "anchor" || detail.triggeringEvent?.target.name === "rules")) detail.parameters[name] = value;
  }
});
// Not sooner: until then htmx lends the old markup's style attributes to the new.
document.addEventListener("htmx:afterSettle", start);
start();
