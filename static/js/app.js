// Behaviour that any page can ask for with a data attribute, and what happens when a background request fails.

const TOAST_MS = 8000;
let toastTimer;

export function wasSentToSignIn(xhr) {
  return Boolean(xhr.responseURL) && new URL(xhr.responseURL).pathname === document.body.dataset.loginUrl;
}

export function explainFailure(xhr) {
  if (xhr.status === 0) return "The server could not be reached. Check your connection and try again.";
  if (wasSentToSignIn(xhr)) return "You have been signed out. Reload the page to sign in again.";
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  // A refusal's own page says why: a lost role, a new sign-in, a dataset that is gone.
  const refusal = new DOMParser().parseFromString(xhr.responseText, "text/html").querySelector("main p.narrow");
  if (refusal) return refusal.textContent;
  return `The server answered with error ${xhr.status}. Try again, or reload the page.`;
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (!wasSentToSignIn(detail.xhr)) return;
  detail.shouldSwap = false;
  detail.isError = true;
});

for (const failure of ["htmx:responseError", "htmx:sendError", "htmx:timeout"]) {
  // On the window, so that a page which shows a failure in its own way can stop it on the way up.
  addEventListener(failure, ({ detail }) => {
    const message = explainFailure(detail.xhr);
    const placeholder = detail.target?.closest(".loading");
    if (placeholder) {
      placeholder.textContent = message;
      return;
    }
    const toast = document.getElementById("toast");
    toast.textContent = message;
    clearTimeout(toastTimer);
    toastTimer = setTimeout(() => toast.replaceChildren(), TOAST_MS);
  });
}

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm ?? event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("keydown", (event) => {
  const search = document.getElementById("find");
  if (event.key === "Escape" && event.target === search) return search.blur();
  if (event.key !== "/" || !search || event.ctrlKey || event.metaKey || event.target.closest("input, textarea, select")) return;
  event.preventDefault();
  search.focus();
});

document.addEventListener("click", async ({ target }) => {
  if (target.closest("[data-print]")) print();
  const copier = target.closest("[data-copy]");
  if (copier) {
    await navigator.clipboard.writeText(copier.dataset.copy);
    copier.textContent = "Copied";
  }
});
