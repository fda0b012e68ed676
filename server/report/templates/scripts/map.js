// Emoji keep their size on the screen, and one that would cover an earlier one waits for a closer view.
for (const svg of all("svg.map")) {
  const MOST_ZOOM = 40;
  const points = pointsOf([...svg.children]);
  const caption = svg.parentNode.querySelector("output");
  const view = new Viewport(svg, points, MOST_ZOOM, {
    changed: thin,
    step: mark,
    tap(point) {
      mark(point);
      if (point) showCard(point.emoji, svg);
    },
  });

  function thin() {
    const size = Math.min(15 + 2 * view.zoom, 28) * view.unitsPerPixel;
    const taken = new Map();
    for (const point of new Set([view.marked ?? points[0], ...points])) {
      const [column, row] = [Math.floor(point.x / size), Math.floor(point.y / size)];
      const near = [-1, 0, 1].flatMap((a) => [-1, 0, 1].flatMap((b) => taken.get(`${column + a} ${row + b}`) ?? []));
      const covered = near.some((other) => Math.hypot(other.x - point.x, other.y - point.y) < size);
      if (!covered) taken.set(`${column} ${row}`, [...(taken.get(`${column} ${row}`) ?? []), point]);
      point.node.classList.toggle("covered", covered && view.zoom < MOST_ZOOM);
    }
    svg.setAttribute("font-size", size);
    view.mark(view.marked, 0.85 * size);
  }

  function name(point) {
    caption.replaceChildren(...(point ? [make("span", { class: "emoji" }, point.emoji), ` ${byEmoji.get(point.emoji)?.name ?? ""}`] : []));
  }

  function mark(point) {
    view.mark(point, 0.85 * svg.getAttribute("font-size"));
    name(point);
  }

  svg.addEventListener("pointerover", (event) => name(view.under(event) ?? view.marked));
  new ResizeObserver(thin).observe(svg.parentNode);
  pictures.push({
    label: "Show on the map",
    svg,
    has: (emoji) => points.some((point) => point.emoji === emoji),
    show(emoji) {
      mark(points.find((point) => point.emoji === emoji));
      view.scale(Math.max(6 / view.zoom, 1));
      svg.scrollIntoView({ block: "center" });
    },
  });
}
