// Ticking alerts for a bulk verdict: one, all, or with Shift a whole run.

const form = document.getElementById("bulk");
const boxes = [...document.querySelectorAll("#bulk input[name=alert]")];
let previous;

function showCount() {
  const ticked = boxes.filter((box) => box.checked).length;
  const all = form.querySelector("[data-tick-all]");
  form.querySelector("[data-ticked]").textContent = ticked;
  all.checked = ticked === boxes.length;
  all.indeterminate = ticked > 0 && ticked < boxes.length;
}

if (boxes.length) {
  form.addEventListener("click", ({ target, shiftKey }) => {
    if (target.type !== "checkbox") return;
    const index = boxes.indexOf(target);
    const from = shiftKey ? (previous ?? index) : index;
    const run = index < 0 ? boxes : boxes.slice(Math.min(from, index), Math.max(from, index) + 1);
    for (const box of run) box.checked = target.checked;
    previous = index < 0 ? undefined : index;
    showCount();
  });
  addEventListener("pageshow", showCount);
}
