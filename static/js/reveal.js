// Offers to reveal only while the page shows something masked.

const link = document.querySelector("[data-reveal]");

function showLinkIfMasked() {
  link.hidden = !document.querySelector("main").textContent.includes("••••");
}

showLinkIfMasked();
document.addEventListener("htmx:afterSettle", showLinkIfMasked);
