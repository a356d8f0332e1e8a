// Fills in forms as a visitor with the seeded account would.
const UNTYPED = ["hidden", "submit", "button", "reset", "image", "file", "radio", "range", "color"];
const SAMPLES = { number: "1", date: "2030-01-15", time: "10:30", "datetime-local": "2030-01-15T10:30", month: "2030-01",
  week: "2030-W03", tel: "5550100123", url: "https://example.com" };
const SIGN_IN = /\b(sign|log)[ -]?(in|on)\b|continue|next|submit|enter/i;
const SOCIAL = /google|facebook|apple|github|twitter|microsoft/i;

const isEmpty = (field) => (field.type === "checkbox" ? !field.checked : !field.value);
const emptyFields = (form) =>
  [...(form?.querySelectorAll("input, textarea, select") ?? [])].filter(
    (field) => !UNTYPED.includes(field.type) && !field.disabled && !field.readOnly && isRendered(field) && isEmpty(field),
  );
const hintsOf = (field) => [field.type, field.name, field.id, field.placeholder, field.dataset.testid, field.labels?.[0]?.innerText].join(" ");

// Frameworks watch `value` in the page's world only, so setting it from here looks like a real edit.
function setValue(field, value) {
  if (field.isContentEditable) field.textContent = value;
  else field.value = value;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  field.dispatchEvent(new Event("change", { bubbles: true }));
}

// One field at a time, with a pause: a framework may build each edit on the state that the last one left.
async function fill(fields, valueFor) {
  for (const field of fields) {
    if (field.type === "checkbox") field.click();
    else if (field.localName === "select") setValue(field, [...field.options].find((option) => option.value)?.value ?? "");
    else setValue(field, valueFor(field));
    await idle();
  }
}

api.fillFormOf = async (locator, { email, password, newEmail }) => {
  const button = find(locator);
  const fields = emptyFields(button?.form);
  const typed = fields.filter((field) => field.type !== "checkbox");
  const signsIn = typed.length <= 2 && !/sign ?up|regist|creat|join/i.test(button?.innerText ?? "");
  await fill(fields, (field) => {
    if (field.type === "password") return password;
    if (/mail|user|login/i.test(hintsOf(field))) return signsIn ? email : /mail/i.test(hintsOf(field)) ? newEmail : newEmail.split("@")[0];
    return field.min || SAMPLES[field.type] || (/phone|zip|post|card/i.test(hintsOf(field)) ? SAMPLES.tel : "Sample text");
  });
};

// Fills in this step of a sign-in form. Returns where to click to go on, or null if the page has no such form.
api.fillSignIn = async ({ email, password }) => {
  const inputs = [...document.querySelectorAll("input")].filter((input) => isRendered(input) && !input.disabled);
  const secret = inputs.find((input) => input.type === "password");
  const names = inputs.filter(
    (input) => ["text", "email", "tel"].includes(input.type) && !/search/i.test(hintsOf(input)) && !input.readOnly &&
      (!secret || (input.form === secret.form && inputs.indexOf(input) < inputs.indexOf(secret))),
  );
  const name = names.find((input) => /mail|user|login|account/i.test(hintsOf(input))) ?? (secret && names.at(-1));
  const last = secret ?? name;
  if (!last) return null;
  await fill([name, secret].filter(Boolean), (field) => (field === secret ? password : email));
  await fill(emptyFields(last.form).filter((field) => field.required && field.type === "checkbox"));
  const buttons = [...(last.form ?? document).querySelectorAll("button, input[type=submit], [role=button]")].filter(
    (button) => isRendered(button) && !SOCIAL.test(button.textContent) &&
      last.compareDocumentPosition(button) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  const button = buttons.find((button) => SIGN_IN.test(button.textContent || button.value)) ??
    buttons.find((button) => button.form && button.type === "submit");
  last.focus();
  ask("stopTimers");
  return { spot: (button && scrollUntilUncovered(button)?.spot) ?? null, gave_password: Boolean(secret) };
};

// Posts the account to each endpoint in turn, and returns the first answer that accepts it.
api.postSignIn = async (endpoints, { email, password }) => {
  for (const endpoint of endpoints) {
    const response = await fetch(endpoint, {
      method: "POST",
      credentials: "include",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({ email, username: email, password }),
      signal: AbortSignal.timeout(3000),
    }).catch(() => null);
    const answer = await response?.json().catch(() => null);
    if (response?.ok && answer && typeof answer === "object") return answer;
  }
  return null;
};
