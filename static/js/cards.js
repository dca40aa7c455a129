// A narrow screen shows each row of a wide table as a card. For that, each cell needs its column's heading.

const MOST_COLUMNS_THAT_FIT = 3;

function labelCells() {
  for (const table of document.querySelectorAll(".table-responsive > table:not(.cards)")) {
    const headings = [...(table.tHead?.rows[0]?.cells ?? [])];
    if (headings.length <= MOST_COLUMNS_THAT_FIT || table.tHead.rows.length > 1) continue;
    table.classList.add("cards");
    for (const cell of table.querySelectorAll(":scope > tbody > tr > :not([colspan])")) {
      const heading = headings[cell.cellIndex];
      const label = heading?.querySelector(".visually-hidden") ? "" : heading?.textContent.trim();
      if (label) cell.dataset.label = label;
      cell.classList.toggle("blank", !cell.textContent.trim() && !cell.childElementCount);
    }
  }
}

labelCells();
document.addEventListener("htmx:afterSwap", labelCells);
