// Adds and removes the lines of a condition editor.

document.addEventListener("click", ({ target }) => {
  const editor = target.closest(".conditions");
  if (target.closest("[data-add-condition]")) {
    const lines = editor.querySelector(".condition-lines");
    const blank = editor.querySelector("template").innerHTML;
    lines.insertAdjacentHTML("beforeend", blank.replaceAll("__number__", editor.dataset.nextNumber++));
    lines.lastElementChild.querySelector("[data-part=column] select").focus();
  } else if (target.closest("[data-remove-condition]")) {
    const line = target.closest(".condition-line");
    // An alternative to the removed line must not become an alternative to the one above it.
    const join = (each) => each?.querySelector("[data-part=join] select");
    const next = join(line.nextElementSibling);
    if (next && join(line).value === "and") next.value = "and";
    line.remove();
    editor.querySelector("[data-add-condition]").focus();
  }
});
