// A line chart's values, by pointer, touch or arrow keys. Lines can lie on one another, so all are named at once.
for (const plot of all(".plot")) {
  const svg = plot.firstElementChild;
  const points = all("use[data-at]", svg).map((node) => ({ node, place: numbers(node, "x", "y"), ...node.dataset }));
  const columns = [...Map.groupBy(points, (point) => point.at).values()].sort((a, b) => a[0].place[0] - b[0].place[0]);
  if (!columns.length) continue;
  const readout = make("div", { class: "readout", "aria-live": "polite" });
  const rule = shape("line", { class: "rule", y2: "100%" });
  let shown = null;

  function show(column, nearest) {
    const [x] = column[0].place;
    shown = column;
    svg.append(filled(rule, { x1: `${x}%`, x2: `${x}%` }));
    const lines = column.toSorted((one, other) => one.place[1] - other.place[1]).map((point) => {
      const series = point.node.parentNode;
      const kind = series.getAttribute("class") + (point === nearest ? " nearest" : "");
      return make("div", { class: kind }, make("bdi", {}, series.getAttribute("aria-label")), `: ${point.is}`);
    });
    readout.replaceChildren(make("b", {}, column[0].at), ...lines);
    Object.assign(readout.style, x > 50 ? { left: 0, right: "auto" } : { left: "auto", right: 0 });
  }

  function hide() {
    shown = null;
    rule.remove();
    readout.replaceChildren();
  }

  function point(event) {
    const box = svg.getBoundingClientRect();
    const [x, y] = [(100 * (event.clientX - box.x)) / box.width, (100 * (event.clientY - box.y)) / box.height];
    const column = least(columns, ([first]) => Math.abs(first.place[0] - x));
    show(column, least(column, ({ place }) => Math.abs(place[1] - y)));
  }

  filled(plot, { tabindex: 0, role: "application", "aria-label": "A line chart. The arrow keys read its values." }, readout);
  plot.addEventListener("pointermove", point);
  plot.addEventListener("pointerdown", point);
  plot.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
  plot.addEventListener("focus", () => shown || show(columns[0]));
  plot.addEventListener("blur", hide);
  plot.addEventListener("pointercancel", hide);
  plot.addEventListener("keydown", (event) => {
    if (event.key === "Escape") return hide();
    const step = { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    show(columns[clamp(columns.indexOf(shown) + step, 0, columns.length - 1)]);
  });
}
