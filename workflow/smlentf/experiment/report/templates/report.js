const table = document.getElementById("per-tag");
const headings = [...table.tHead.rows[0].cells];
headings.forEach((heading, column) => heading.addEventListener("click", () => {
  const was = heading.getAttribute("aria-sort");
  const ascending = was ? was === "descending" : column === 0;
  headings.forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const rows = [...table.tBodies[0].rows].sort((one, other) => {
    const [a, b] = [one, other].map((row) => row.cells[column].textContent);
    if (!a || !b) return !a - !b; // Undefined values go last either way.
    return (ascending ? 1 : -1) * (column ? a - b : a.localeCompare(b));
  });
  table.tBodies[0].append(...rows);
}));
