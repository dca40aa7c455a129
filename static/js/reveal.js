// Offers to reveal only while the page shows something masked.

const link = document.querySelector("[data-reveal]");

function offer() {
  link.hidden = !document.querySelector("main").textContent.includes("••••");
}

offer();
document.addEventListener("htmx:afterSettle", offer);
