// Picks out one emoji's links, hides the weak ones, and stacks the communities where the screen is narrow.
for (const svg of all("svg.network")) {
  const LEAST_SCALE = 0.75; // below which emoji could not be read
  const GAP = 8;
  const exhibit = svg.parentNode;
  const [finder, slider, caption] = ["[type=search]", "[type=range]", ".picked"].map((each) => exhibit.querySelector(each));
  const wide = svg.getAttribute("viewBox").split(" ").map(Number);
  const discs = all(".disc", svg).map((node, at) => {
    const [x, y, radius] = numbers(node, "cx", "cy", "r");
    const group = all(".community", svg)[at];
    return { node, group, x, y, radius, points: pointsOf(all(".emoji text", group)) };
  });
  const points = discs.flatMap((disc) => disc.points);
  const at = new Map(points.map((point) => [point.emoji, point]));
  const links = all("line", svg).map((node) => ({
    node,
    ends: node.dataset.ends.split(" ").map((emoji) => at.get(emoji)),
    strength: Number(node.dataset.strength ?? 0),
  }));
  const view = new Viewport(svg, points, 8, {
    changed() {},
    step: pick,
    tap: (point) => (point && point === view.marked ? showCard(point.emoji, svg) : pick(point)),
  });
  const strong = () => links.filter((link) => link.strength >= Number(slider?.value ?? 0));

  function pick(point) {
    const kept = new Set(strong());
    const own = [...kept].filter((link) => link.ends.includes(point)).sort((one, other) => other.strength - one.strength);
    const lit = new Set(point ? [point, ...own.flatMap((link) => link.ends)] : [...kept].flatMap((link) => link.ends));
    view.mark(point, 17);
    for (const each of points) each.node.classList.toggle("faint", !lit.has(each));
    for (const link of links) {
      link.node.classList.toggle("weak", !kept.has(link));
      link.node.classList.toggle("lit", own.includes(link));
      link.node.classList.toggle("faint", Boolean(point) && !own.includes(link));
    }
    if (slider) slider.nextElementSibling.textContent = `${Number(slider.value).toFixed(1)}: ${kept.size} of ${counted(links.length, "link")}`;
    const others = own.map((link) => `${link.ends.find((end) => end !== point).emoji}\u00a0${link.node.dataset.is ?? ""}`.trim());
    const words = `${counted(own.length, "link")}${own.length ? ": " : ""}${others.join(", ")}`;
    caption.replaceChildren(...(point ? [make("b", {}, named(point.emoji)), ` has ${words}.`] : ["Choose an emoji to pick out its links."]));
    caption.classList.toggle("held", Boolean(point));
    if (point && lookup) makePickable(caption);
  }

  // Each disc drops to the highest place that is free.
  function stacked(width) {
    const settled = [];
    for (const { radius } of discs) {
      const xs = Array.from({ length: 41 }, (_, step) => radius + ((width - 2 * radius) * step) / 40);
      const depth = (x) => Math.max(radius, ...settled.map((other) => other.y + Math.sqrt((other.radius + radius + GAP) ** 2 - (other.x - x) ** 2) || 0));
      const x = least(xs, depth);
      settled.push({ x, y: depth(x), radius });
    }
    return settled;
  }

  let width = null;
  function arrange() {
    if (!exhibit.clientWidth || exhibit.clientWidth === width) return;
    width = exhibit.clientWidth;
    const narrow = width < LEAST_SCALE * wide[2];
    const room = Math.max(width - 2 * GAP, ...discs.map((disc) => 2 * disc.radius));
    const places = narrow ? stacked(room) : discs;
    discs.forEach((disc, number) => {
      const [right, down] = [places[number].x - disc.x, places[number].y - disc.y];
      for (const node of [disc.node, disc.group]) node.setAttribute("transform", `translate(${right} ${down})`);
      for (const point of disc.points) {
        const [x, y] = numbers(point.node, "x", "y");
        Object.assign(point, { x: x + right, y: y + down });
      }
    });
    for (const { node, ends: [from, to] } of links) filled(node, { x1: from.x, y1: from.y, x2: to.x, y2: to.y });
    svg.classList.toggle("stacked", narrow);
    view.frame(narrow ? [-GAP, -GAP, room + 2 * GAP, Math.max(...places.map((each) => each.y + each.radius)) + 2 * GAP] : wide);
    view.mark(view.marked, 17);
  }

  finder.addEventListener("input", () => {
    const [best] = matches(finder.value, entries.filter((entry) => at.has(entry.emoji)));
    pick(at.get(best?.emoji));
    if (best) view.scale(1);
    else if (finder.value.trim()) caption.textContent = "No emoji of this network matches.";
  });
  finder.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !view.marked) return;
    svg.focus({ preventScroll: true });
    view.reveal(view.marked);
  });
  slider?.addEventListener("input", () => pick(view.marked));
  new ResizeObserver(() => requestAnimationFrame(arrange)).observe(exhibit);
  arrange();
  pick(null);
  pictures.push({
    label: "Show its links",
    svg,
    has: (emoji) => at.has(emoji),
    show(emoji) {
      svg.closest("details")?.setAttribute("open", "");
      arrange();
      pick(at.get(emoji));
      view.reveal(view.marked);
    },
  });
}
