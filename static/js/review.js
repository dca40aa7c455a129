// The keys of the alert screen, and keeping what was typed until it is saved.

import { explainFailure } from "./app.js";

// A second press within this time is a bounce or a double click, not a judgement of the next alert.
const BOUNCE_MS = 400;

const desk = document.getElementById("desk");
const help = document.getElementById("help");
const verdictForm = () => document.getElementById("decide");

let lastMoveAt = -Infinity;
let isSaving = false;
let showsGuidelines = true;

const isResting = () => isSaving || performance.now() - lastMoveAt < BOUNCE_MS;
const isMove = ({ elt }) => elt === verdictForm() || elt.matches("[data-move]");

function showReadiness() {
  const resting = isResting();
  desk.setAttribute("aria-busy", isSaving);
  for (const button of desk.querySelectorAll("[data-move]")) button.setAttribute("aria-disabled", resting);
  if (resting && !isSaving) setTimeout(showReadiness, lastMoveAt + BOUNCE_MS - performance.now());
}

function restore() {
  const form = verdictForm();
  const draft = form && sessionStorage.getItem(form.dataset.draft);
  if (draft !== null) form.elements.note.value = draft;
  document.getElementById("guidelines")?.toggleAttribute("open", showsGuidelines);
}

function chooseReason(index) {
  const reasons = verdictForm()?.elements.reason;
  if (reasons && index < reasons.length) reasons.selectedIndex = index;
}

function press(key) {
  const control = desk.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`);
  const tabs = [...desk.querySelectorAll(`[data-cycle="${CSS.escape(key)}"] button`)];
  if (control?.matches("textarea")) control.focus({ preventScroll: true });
  else if (control) control.click();
  else if (tabs.length) tabs[(tabs.findIndex((tab) => tab.ariaPressed === "true") + 1) % tabs.length].click();
  else if (/^\d$/.test(key)) chooseReason(Number(key));
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || help.open) return;
  if (event.target.matches("textarea")) {
    if (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey)) {
      event.preventDefault();
      verdictForm().focus({ preventScroll: true });
    }
  } else if (event.repeat) {
    if (event.key === "Enter") event.preventDefault();
  } else if (press(event.key.toLowerCase())) {
    event.preventDefault();
  }
});

desk.addEventListener("click", ({ target }) => {
  if (target.closest("[data-help]")) help.showModal();
  if (target.closest("#guidelines summary")) showsGuidelines = !showsGuidelines;
});

desk.addEventListener("input", ({ target }) => {
  if (target.name === "note") sessionStorage.setItem(target.form.dataset.draft, target.value);
});

desk.addEventListener("htmx:beforeRequest", (event) => {
  if (!isMove(event.detail)) return;
  if (isResting()) return event.preventDefault();
  const { xhr, requestConfig } = event.detail;
  const form = verdictForm();
  const takesNote = ["confirm", "reject", "unsure"].includes(requestConfig.formData.get("action"));
  lastMoveAt = performance.now();
  isSaving = true;
  showReadiness();
  xhr.addEventListener("loadend", () => {
    if (takesNote && !form.isConnected) sessionStorage.removeItem(form.dataset.draft);
    isSaving = false;
    showReadiness();
  });
});

desk.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (detail.target !== desk) return;
  restore();
  desk.querySelector("h1").focus({ preventScroll: true });
  scrollTo({ top: 0, behavior: "instant" });
});

for (const failure of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  desk.addEventListener(failure, (event) => {
    const notice = document.getElementById("failure");
    if (!notice || !isMove(event.detail)) return;
    event.stopPropagation();
    notice.querySelector("span").textContent = explainFailure(event.detail.xhr);
    notice.hidden = false;
  });
}

restore();
