// Ticking alerts or rows to act on them together: one, all, or with Shift a whole run.

const boxesOf = (form) => [...form.querySelectorAll("[data-tick]")];
let previous;

function showCount(form) {
  const boxes = boxesOf(form);
  const ticked = boxes.filter((box) => box.checked).length;
  const all = form.querySelector("[data-tick-all]");
  if (!all) return;
  form.querySelector("[data-ticked]").textContent = ticked;
  all.checked = ticked === boxes.length;
  all.indeterminate = ticked > 0 && ticked < boxes.length;
}

document.addEventListener("click", ({ target, shiftKey }) => {
  if (!target.matches("[data-tick], [data-tick-all]")) return;
  const boxes = boxesOf(target.form);
  const index = boxes.indexOf(target);
  const from = shiftKey && boxes.includes(previous) ? boxes.indexOf(previous) : index;
  const run = index < 0 ? boxes : boxes.slice(Math.min(from, index), Math.max(from, index) + 1);
  for (const box of run) box.checked = target.checked;
  previous = target;
  showCount(target.form);
});

for (const shown of ["pageshow", "htmx:afterSwap"]) {
  addEventListener(shown, () => document.querySelectorAll("[data-ticks]").forEach(showCount));
}
