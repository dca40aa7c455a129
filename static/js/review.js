// The keys of the alert screen, and keeping what was typed until it is saved.

import { explainFailure, wasSentToSignIn } from "./app.js";

// A second press within this time is a bounce or a double click, not a judgement of the next alert.
const BOUNCE_MS = 400;
// Nobody reads an alert faster than this, so a key that comes sooner was meant for the one before.
const GLANCE_MS = 200;
// A key that means nothing here shows that someone is typing. Their next letters are not commands either.
const TYPING_MS = 1000;

// A command that does not apply just now, like L after a rejection, does nothing.
const COMMANDS = /[\dcrusnzlapegfxj?]/;

const desk = document.getElementById("desk");
const verdictForm = () => document.getElementById("decide");

let restsUntil = -Infinity;
let typingUntil = -Infinity;
// While a move is being saved: the form that it came from, and the note that the form had then.
let saving = null;
let typedAhead = null;
let showsGuidelines = true;

const isResting = (moment = performance.now()) => saving !== null || moment < restsUntil;
const isMove = ({ elt }) => elt === verdictForm() || elt.matches("[data-move]");

function rest(milliseconds) {
  restsUntil = Math.max(restsUntil, performance.now() + milliseconds);
  showReadiness();
}

function showReadiness() {
  const resting = isResting();
  desk.setAttribute("aria-busy", saving !== null);
  for (const button of desk.querySelectorAll("button[data-move]")) button.setAttribute("aria-disabled", resting);
  if (resting && !saving) setTimeout(showReadiness, restsUntil - performance.now());
}

function keepDraft() {
  const { dataset, elements } = verdictForm();
  sessionStorage.setItem(dataset.draft, JSON.stringify({ note: elements.note.value, reason: elements.reason?.value }));
}

function restore() {
  const form = verdictForm();
  const draft = JSON.parse(form && sessionStorage.getItem(form.dataset.draft));
  if (draft) form.elements.note.value = draft.note;
  for (const option of draft ? (form.elements.reason?.options ?? []) : []) option.selected = option.value === draft.reason;
  document.getElementById("guidelines")?.toggleAttribute("open", showsGuidelines);
}

function openNote() {
  const { note } = verdictForm().elements;
  note.focus({ preventScroll: true });
  note.setSelectionRange(note.value.length, note.value.length);
}

function chooseReason(index) {
  const reasons = verdictForm()?.elements.reason;
  if (!reasons || index >= reasons.length) return;
  reasons.selectedIndex = index;
  keepDraft();
}

function controlFor(key) {
  const tabs = [...desk.querySelectorAll(`[data-cycle="${CSS.escape(key)}"] button`)];
  const nextTab = tabs[(tabs.findIndex((tab) => tab.ariaPressed === "true") + 1) % tabs.length];
  return desk.querySelector(`[aria-keyshortcuts="${CSS.escape(key)}"]`) ?? nextTab;
}

function press(key, moment) {
  const control = controlFor(key);
  if (control?.matches("textarea")) return openNote();
  if (moment < typingUntil || !(control || COMMANDS.test(key))) {
    typingUntil = moment + TYPING_MS;
    return;
  }
  if (saving || (control?.matches("[data-move]") && isResting(moment))) return;
  if (control) control.click();
  else if (/\d/.test(key)) chooseReason(Number(key));
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (document.querySelector("dialog[open]")) {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  } else if (event.target.matches("textarea")) {
    if (event.key === "Escape" || (event.key === "Enter" && !event.shiftKey)) {
      event.preventDefault();
      verdictForm().focus({ preventScroll: true });
    }
  } else if (event.target.matches("input:not([type=checkbox]), select[name=case]")) {
    return;
  } else if (event.repeat) {
    if (event.key === "Enter") event.preventDefault();
  } else if (/^[\p{L}\d?]$/u.test(event.key)) {
    event.preventDefault();
    press(event.key.toLowerCase(), event.timeStamp);
  }
});

desk.addEventListener("click", ({ target }) => {
  if (target.closest("[data-help]")) document.getElementById("help").showModal();
  if (target.closest("#guidelines summary")) showsGuidelines = !showsGuidelines;
});

desk.addEventListener("input", ({ target }) => {
  if (target.form && target.form === verdictForm()) keepDraft();
});

desk.addEventListener("htmx:beforeRequest", (event) => {
  if (!isMove(event.detail)) return;
  if (isResting()) return event.preventDefault();
  const { xhr, requestConfig } = event.detail;
  const form = verdictForm();
  saving = { form, note: form?.elements.note.value, sendsNote: requestConfig.formData.has("note") };
  rest(BOUNCE_MS);
  xhr.addEventListener("loadend", () => {
    saving = null;
    showReadiness();
  });
});

// Before htmx acts on the answer, which may also be to leave the page.
desk.addEventListener("htmx:beforeOnLoad", ({ detail }) => {
  if (!saving?.sendsNote || !isMove(detail) || detail.xhr.status !== 200 || wasSentToSignIn(detail.xhr)) return;
  const { note } = saving.form.elements;
  const added = note.value.startsWith(saving.note) ? note.value.slice(saving.note.length) : note.value;
  typedAhead = added || document.activeElement === note ? { added, goesOn: document.activeElement === note } : null;
  sessionStorage.removeItem(saving.form.dataset.draft);
});

// A note that was begun while the last verdict was on its way belongs to the alert that comes next.
function continueNote({ added, goesOn }) {
  if (!verdictForm()) {
    typingUntil = performance.now() + TYPING_MS;
    return;
  }
  verdictForm().elements.note.value += added;
  if (added) keepDraft();
  if (goesOn) openNote();
}

desk.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target === desk && document.activeElement.matches("#decide textarea")) typedAhead ??= { added: "", goesOn: true };
});

desk.addEventListener("htmx:afterSwap", ({ detail, target }) => {
  if (target !== detail.target || ![desk, document.getElementById("related")].includes(target)) return;
  rest(GLANCE_MS);
  if (target !== desk) return target.querySelector("dialog").showModal();
  restore();
  desk.querySelector("h1").focus({ preventScroll: true });
  if (typedAhead) continueNote(typedAhead);
  typedAhead = null;
  scrollTo({ top: 0, behavior: "instant" });
});

for (const failure of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  desk.addEventListener(failure, (event) => {
    typedAhead = null;
    desk.querySelector("dialog")?.close();
    const notice = document.getElementById("failure");
    if (!notice || !isMove(event.detail)) return;
    event.stopPropagation();
    notice.querySelector("span").textContent = explainFailure(event.detail.xhr);
    notice.hidden = false;
  });
}

restore();
