// What forms check before they are sent. One marked data-once is sent once, however often its button is clicked.

const PAUSE_MS = 3000;

// On the window, so that a question which stops the form has been answered first.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || !("once" in form.dataset)) return;
  if (form.dataset.once) return event.preventDefault();
  form.dataset.once = "sent";
  setTimeout(() => (form.dataset.once = ""), PAUSE_MS);
});

// An error may lie far down, or in a folded section.
const error = document.querySelector("form[method=post] .errorlist");
error?.closest("details")?.setAttribute("open", "");
error?.scrollIntoView({ block: "center", behavior: "instant" });
document.querySelector("form[method=post] [aria-invalid]")?.focus({ preventScroll: true });

// A file past the limit is refused here, and not after minutes of sending.
addEventListener("change", ({ target }) => {
  const { mostBytes, tooLarge } = target.dataset ?? {};
  if (!mostBytes) return;
  target.setCustomValidity(target.files[0]?.size > Number(mostBytes) ? tooLarge : "");
  target.reportValidity();
});
