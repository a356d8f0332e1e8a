// Aims at an element, and reports what using it did.
const ARBITRARY_TEXT = "probe text";
const SWITCH_ATTRIBUTES = ["class", "aria-pressed", "aria-expanded"];
const FIELD_SEARCH_RADIUS = 30;

// The probe under way in this document. It is null in a document that the action loaded.
let probe = null;
// This document as it was before its first probe.
let pristine = null;

navigation.addEventListener("navigate", (event) => {
  if (!probe) return;
  const { url } = event.destination;
  if (event.downloadRequest !== null) {
    probe.download = true;
  } else if (new URL(url).origin !== location.origin && !probe.ownHosts.includes(new URL(url).host)) {
    // Other sites are not ours to judge, and what they answer must not change a score.
    probe.leftTo = url;
    event.preventDefault();
  } else if (!(event.hashChange && new URL(url).hash.length <= 2 && location.hash.length <= 2 && !url.endsWith("#/"))) {
    probe.navigated = true;
  }
});
addEventListener("invalid", () => probe && (probe.invalid = true), true);
addEventListener("submit", () => probe && (probe.submitted = true), true);
// Taken with the pointer already on the element, so that hover colours are not mistaken for the click's effect.
addEventListener("pointerdown", () => {
  if (!probe?.before) return;
  finishAnimations();
  probe.hovered = mutations === probe.mutations && !probe.seeksPopout ? probe.before : contents();
  probe.paint = paintAround(probe.element);
}, true);
addEventListener("click", () => {
  countMutations(observer.takeRecords());
  if (probe) probe.reactedEarly ??= mutations !== probe.mutations;
}, true);

// What can change with no mutation: the values of fields, and how far a carousel is scrolled.
const quietState = () =>
  [
    ...[...document.querySelectorAll("input, select, textarea")].map((field) => `${field.checked}${field.value}`),
    ...[...document.querySelectorAll("div, ul, section")].map((area) => area.scrollLeft).filter(Boolean),
  ].join();
const storedState = () => JSON.stringify([api.storage(), document.cookie]);
// Less what two renderings of one state may differ in: the order of attributes, empty ones and generated ids.
const markup = () =>
  document.documentElement.outerHTML.replace(/<[a-z][^>]*>/g, (tag) =>
    tag.replace(/ (id="[^"]*"|class=""|style="")|url\(#[^)]*\)|>/g, "").split(" ").sort().join(),
  );
const pageState = () => [location.href, markup(), quietState(), storedState()].join();
const controlAt = (spot) => {
  const hit = document.elementFromPoint(...spot);
  return hit?.closest("button, a, input, [role=button], [role=switch], [role=checkbox]") ?? hit;
};

const switchState = (control) => [control?.checked, ...SWITCH_ATTRIBUTES.map((name) => control?.getAttribute(name))];

// What VISTA's rules compare before and after. A list that shrinks can carry the control away from the spot, so both
// the control that was there and whatever is there now are read.
function readingAt(spot) {
  const states = [controlAt(spot), probe?.control ?? controlAt(spot)].map(switchState);
  return {
    view: api.view(),
    html_length: document.documentElement.outerHTML.length,
    popups: document.querySelectorAll("[role=dialog], [aria-expanded=true]").length,
    switch_state: [...states, document.documentElement.className].join("|").slice(0, 4000),
  };
}

// Scrolls to the element and picks the spot to act on: its centre for a script, an uncovered one for a person.
api.aim = async (locator, { action, method, holdWrites, ownHosts, seeksPopout }) => {
  probe = null;
  pristine ??= { key: navigation.currentEntry.key, state: pageState() };
  let element = find(locator);
  while (!element && (await api.nextChange(1000))) {
    await api.settle({ horizon: 3000, maySkip: true });
    element = find(locator);
  }
  if (!element) return { problem: "gone" };
  if (action === "type" && method === "person" && fieldOf(element) && faceOf(fieldOf(element))) element = fieldOf(element);
  document.activeElement?.blur();
  ask("stopTimers");
  ask("watchWrites", holdWrites);
  const place = () => (method === "person" && scrollUntilUncovered(element)) || (scrollToElement(element, DISTANCE_FROM_TOP), null);
  const position = () => element.getBoundingClientRect().top;
  const origin = position();
  let found = place();
  if (position() !== origin) {
    await api.settle({ horizon: 500, maySkip: true, minFrames: 1 });
    if (!element.isConnected) element = find(locator) ?? element;
    found = place();
    ask("stopTimers");
  }
  const centre = centreOf(element);
  const spot = method === "person" ? found?.spot : centre;
  if (!spot) return { problem: "covered" };
  if (!document.elementFromPoint(...spot)) return { problem: "out of view" };
  // A plain link is judged by where it leads, so the costly comparison of looks is spared.
  const isPlainLink = !seeksPopout && element.closest('a[href]:not([href^="#"], [href=""], [href^="javascript:"])');
  const before = method === "person" && action !== "type" && !isPlainLink ? contents() : null;
  probe = { element, locator, spot, ownHosts, seeksPopout, before, mutations, scrollY, quiet: quietState(), stored: storedState() };
  probe.control = controlAt(spot);
  const field = action === "type" ? fieldOf(element) : null;
  if (field && field.type !== "file") Object.assign(probe, { field, value: field.value ?? field.innerText });
  return {
    spot,
    is_centre: method !== "person" || (found.isUsualPosition && String(spot) === String(centre)),
    reading: readingAt(spot),
    submits: element.type === "submit" && element.form !== null,
    field_type: field ? fieldType(field) : "",
    value: field ? valueOf(field) : "",
  };
};

const valueOf = (field) => (["checkbox", "radio"].includes(field.type) ? String(field.checked) : (field.value ?? field.innerText)).slice(0, 200);

api.clickByScript = () => {
  const control = controlAt(probe.spot);
  if (control.click) control.click();
  else control.dispatchEvent(new MouseEvent("click", { bubbles: true, cancelable: true }));
};

function fieldNear([x, y]) {
  const hit = document.elementFromPoint(x, y);
  const direct = isField(hit) ? hit : hit.querySelector("input:not([type=hidden]), textarea, select");
  const gap = (field) => {
    const { left, right, top, bottom } = field.getBoundingClientRect();
    return Math.hypot(Math.max(left - x, 0, x - right), Math.max(top - y, 0, y - bottom));
  };
  const near = () => [...document.querySelectorAll("input, textarea, select, [contenteditable]")]
    .filter((field) => isField(field) && isRendered(field) && gap(field) <= FIELD_SEARCH_RADIUS)
    .sort((a, b) => gap(a) - gap(b))[0];
  return direct ?? near() ?? null;
}

// VISTA sets the value with no event, which the page cannot notice. A copy of the field takes it just the same.
api.typeByScript = () => {
  const field = fieldNear(probe.spot);
  const typing = { field_type: field ? fieldType(field) : "", typed: ARBITRARY_TEXT, value: "" };
  if (!field || field.type === "file") return typing;
  if (field.isContentEditable) return { ...typing, value: ARBITRARY_TEXT };
  const twin = field.cloneNode(true);
  twin.value = ARBITRARY_TEXT;
  return { ...typing, value: twin.value.slice(0, 200) };
};

api.fieldValue = (locator = probe?.locator) => {
  const element = probe?.element.isConnected ? probe.element : locator && find(locator);
  return element && fieldOf(element) ? valueOf(fieldOf(element)) : null;
};

// Going back, emptying a field or switching a toggle again costs far less than a reload. Returns whether it tried.
api.undo = async () => {
  const undone = probe;
  probe = null;
  if (!undone || undone.leftTo || storedState() !== undone.stored || ask("write")) return false;
  if (!navigation.entries().some(({ key }) => key === pristine.key)) return false;
  ask("stopTimers");
  ask("watchWrites", true);
  if (navigation.currentEntry.key !== pristine.key) await navigation.traverseTo(pristine.key).committed.catch(() => {});
  else if (undone.field) setValue(undone.field, undone.value);
  else if (undone.element.isConnected && undone.element.click && !undone.element.closest("a[href]")) undone.element.click();
  document.activeElement?.blur();
  return true;
};
api.isPristine = () => pristine?.state === pageState() && !ask("write");

api.focusField = () => fieldOf(probe.element).focus({ preventScroll: true });

api.outcome = async (locator, spot, horizon) => ({
  reading: readingAt(spot),
  value: api.fieldValue(locator),
  has_timers: ask("hasTimers", horizon),
  ...(probe ? await visibleEffects() : { effects: {}, reacted_early: false, is_clean: false }),
});

// What the action did to this document, as a visitor would see it.
async function visibleEffects() {
  const scrolled = Math.abs(scrollY - probe.scrollY) > 1;
  const stayed = !probe.navigated || probe.seeksPopout;
  if (scrolled && !probe.navigated) {
    scrollTo({ top: probe.scrollY, behavior: "instant" });
    await api.settle({ horizon: 0, maySkip: false });
  }
  const touched = mutations !== probe.mutations || quietState() !== probe.quiet;
  const effects = {
    navigated: probe.navigated,
    left_to: probe.leftTo?.slice(0, 500),
    download: probe.download,
    submitted: probe.submitted,
    invalid: probe.invalid,
    write: ask("write") ?? undefined,
    picker: document.querySelector("select:open, input:open") !== null,
  };
  let changed = touched;
  if (probe.before && stayed) {
    const after = contents();
    const shown = newlyShown(probe.hovered ?? probe.before, after);
    const onHover = newlyShown(probe.before, after).filter(({ element }) => element.closest(CONTROLS));
    const element = probe.element.isConnected ? probe.element : (find(probe.locator) ?? probe.element);
    const repainted = probe.paint !== undefined && paintAround(element) !== probe.paint;
    changed = shown.length > 0 || (touched && (repainted || spell(after) !== spell(probe.hovered ?? probe.before)));
    const news = (shown.length ? shown : onHover).filter((entry) => !element.contains(entry.element) || areaOf(element) === 0 || !overlaps(entry.element, element));
    effects.shown = news.length;
    effects.shown_text = tidy(news.map(({ text }) => text).join(" "), 80);
  }
  effects.changed = changed;
  const isClean = !touched && !changed && storedState() === probe.stored && !Object.values(effects).some(Boolean);
  return { effects, reacted_early: Boolean(probe.reactedEarly), is_clean: isClean };
}

// A menu that hangs out of its button is news; a new label on the button is not.
function overlaps(part, whole) {
  const [x, y] = centreOf(part);
  const { left, right, top, bottom } = whole.getBoundingClientRect();
  return x >= left && x <= right && y >= top && y <= bottom;
}
