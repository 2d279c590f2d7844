// One listener serves every report in a notebook. Empty cells go last, in both directions.
if (!window.divselSorts) {
  window.divselSorts = true;
  document.addEventListener("click", (event) => {
    const heading = event.target.closest(".divsel-report .picks button")?.parentElement;
    if (!heading) return;
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

    const words = new Intl.Collator(undefined, { numeric: true });
    const compare = heading.classList.contains("number") ? (a, b) => a - b : words.compare;
    const body = heading.closest("table").tBodies[0];
    const keyed = Array.from(body.rows, (row) => {
      const cell = row.cells[heading.cellIndex];
      return { row, key: cell.dataset.value ?? cell.textContent };
    });
    keyed.sort((a, b) => (a.key && b.key ? sign * compare(a.key, b.key) : !a.key - !b.key));
    body.replaceChildren(); // taking rows out one by one is slow
    for (const { row } of keyed) body.append(row);
  });
}
