// Sending a form loads the page afresh. What was typed into its other forms is put back, and so is what was typed into
// that form if it was refused.

const STORE = "drafts";
const SKIPPED = "[type=password], [type=file], [type=hidden]:not([name=seen]), button";

const postingForms = () => [...document.querySelectorAll("form[method=post]:not([data-draft])")];
const controlsOf = (form) => [...form.elements].filter((control) => control.name && !control.matches(SKIPPED));
const isBox = (control) => control.matches("[type=checkbox], [type=radio]");
const nameOf = (control) => (isBox(control) ? `${control.name}=${control.value}` : control.name);
const addressOf = (form) => `${form.getAttribute("action") ?? location.pathname}#${form.getAttribute("id")}`;

const typedInto = new Set(postingForms().filter((form) => "unsaved" in form.dataset || form.querySelector(".errorlist")));

function draftOf(form, wasSent) {
  // A form that was sent gets fresh fingerprints with its answer, so that a conflict is reported once.
  const controls = controlsOf(form).filter((control) => !(wasSent && control.name === "seen"));
  const values = controls.map((control) => [nameOf(control), isBox(control) ? control.checked : control.value]);
  return { address: addressOf(form), wasSent, values: Object.fromEntries(values) };
}

function restore(form, { values }) {
  for (const control of controlsOf(form).filter((each) => nameOf(each) in values)) {
    control[isBox(control) ? "checked" : "value"] = values[nameOf(control)];
    control.closest("details")?.setAttribute("open", "");
    typedInto.add(form);
  }
}

addEventListener("input", ({ target }) => typedInto.add(target.form));

addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  const forms = postingForms().filter((form) => typedInto.has(form));
  sessionStorage.setItem(STORE, JSON.stringify(forms.map((form) => draftOf(form, form === event.target))));
});

const wasRefused = document.querySelector("[data-refusal]") !== null;
for (const draft of JSON.parse(sessionStorage.getItem(STORE)) ?? []) {
  // A form that comes back with its errors has been filled in by the server.
  const forms = postingForms().filter((form) => addressOf(form) === draft.address && !typedInto.has(form));
  if (wasRefused || !draft.wasSent) forms.forEach((form) => restore(form, draft));
}
sessionStorage.removeItem(STORE);
