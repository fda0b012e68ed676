// A column's heading sorts by it: one way, the other, and then back. What is unknown stays last.
{
  const collator = new Intl.Collator("en", { numeric: true });

  function keyOf(cell) {
    const text = cell?.textContent.trim() ?? "";
    if (cell?.dataset.sort) return Number(cell.dataset.sort);
    if (["", "unknown", "none"].includes(text)) return null;
    const figure = text.match(/^[<>]? ?([-+−]?\d[\d,]*\.?\d*(?:e[-+]?\d+)?)(?:%|$| )/);
    return figure ? Number(figure[1].replace("−", "-").replaceAll(",", "")) : text;
  }

  function compare(one, other) {
    if (typeof one !== typeof other) return typeof one === "number" ? -1 : 1;
    return typeof one === "number" ? one - other : collator.compare(one, other);
  }

  for (const table of all("table")) {
    const rows = [...table.tBodies[0].rows];
    const heads = all("thead th", table);
    if (rows.length < 2) continue;
    heads.forEach((head, column) => {
      const sort = () => {
        const keys = new Map(rows.map((row) => [row, keyOf(row.cells[column])]));
        const known = rows.filter((row) => keys.get(row) !== null);
        const turns = typeof keys.get(known[0]) === "number" ? ["descending", "ascending"] : ["ascending", "descending"];
        const next = turns[turns.indexOf(head.getAttribute("aria-sort")) + 1];
        for (const each of heads) each.removeAttribute("aria-sort");
        if (!next) return table.tBodies[0].append(...rows);
        head.setAttribute("aria-sort", next);
        known.sort((one, other) => (next === "ascending" ? 1 : -1) * compare(keys.get(one), keys.get(other)));
        table.tBodies[0].append(...known, ...rows.filter((row) => keys.get(row) === null));
      };
      head.replaceChildren(button(head.textContent, sort, { "aria-label": `Sort by ${head.textContent || "name"}` }));
    });
  }
}
