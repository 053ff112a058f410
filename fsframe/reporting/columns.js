// Searches and sorts the table of columns. Only the first rows are drawn, so a wide table stays quick.
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("data").textContent);
  const table = byId("columns");
  const headings = [...table.tHead.rows[0].cells];
  const texts = headings.flatMap((heading, j) => (heading.className === "n" ? [] : [j]));
  const rows = data.rows.map((cells, place) => ({
    cells,
    place,
    name: cells[texts[0]].toLowerCase(),
    text: texts.map((j) => cells[j]).join("\n").toLowerCase(),
  }));
  let found = rows;

  function showMore() {
    const body = table.tBodies[0];
    for (const { cells } of found.slice(body.rows.length, Math.max(data.page, 4 * body.rows.length))) {
      const row = body.insertRow();
      cells.forEach((textContent, j) => Object.assign(row.insertCell(), { textContent, className: headings[j].className }));
    }
    byId("count").textContent = `Showing ${body.rows.length.toLocaleString("en")} of ${found.length.toLocaleString("en")} columns.`;
    byId("more").hidden = body.rows.length === found.length;
  }

  function filter() {
    const wanted = byId("search").value.trim().toLowerCase();
    const which = byId("which").value;
    found = rows.filter((row) => row.text.includes(wanted) && (which === "all" || (which === "kept") === row.place < data.kept));
    // A column's own row comes before those that only mention it.
    const distance = (row) => (row.name === wanted ? 0 : row.name.includes(wanted) ? 1 : 2);
    found.sort((a, b) => distance(a) - distance(b));
    table.tBodies[0].replaceChildren();
    table.parentNode.scrollTop = 0;
    showMore();
  }

  function sortBy(heading, j) {
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    headings.forEach((each) => each.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const compare = heading.className === "n" ? (a, b) => parseFloat(a) - parseFloat(b) : new Intl.Collator("en", { numeric: true }).compare;
    rows.sort(({ cells: a, place: i }, { cells: b, place: k }) => !a[j] - !b[j] || sign * compare(a[j], b[j]) || i - k);
    filter();
  }

  headings.forEach((heading, j) => {
    const button = Object.assign(document.createElement("button"), { textContent: heading.textContent });
    button.addEventListener("click", () => sortBy(heading, j));
    heading.replaceChildren(button);
  });
  headings[0].setAttribute("aria-sort", "ascending");
  byId("search").addEventListener("input", filter);
  byId("which").addEventListener("change", filter);
  byId("more").addEventListener("click", showMore);
  byId("controls").hidden = false;
  filter();
})();
