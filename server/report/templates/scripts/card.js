// All that the run knows of one emoji.
const card = document.querySelector(".card");
let cardOpener = null;

function figureRows(figures) {
  const ends = figures.flatMap((figure) => figure.slice(3));
  const [lowest, highest] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const place = (value) => (100 * (value - lowest)) / (highest - lowest || 1);
  const cells = figures.flatMap(([label, words, value, low, high]) => {
    const bar = shape("svg", { "aria-hidden": true });
    if (value !== undefined) {
      bar.append(
        shape("rect", { x: `${place(Math.min(value, 0))}%`, width: `${Math.abs(place(value) - place(0))}%`, height: 12, rx: 2 }),
        shape("line", { x1: `${place(low)}%`, x2: `${place(high)}%`, y1: 6, y2: 6 }),
      );
    }
    return [make("bdi", {}, label), bar, make("span", {}, words)];
  });
  return make("div", { class: "figures" }, ...cells);
}

function course(figures) {
  const ends = figures.flatMap((figure) => figure.slice(3));
  const [lowest, highest] = [Math.min(0, ...ends), Math.max(0, ...ends)];
  const across = (at) => `${(100 * (at + 0.5)) / figures.length}%`;
  const up = (value) => `${(100 * (highest - value)) / (highest - lowest || 1)}%`;
  const marks = figures.flatMap(([, , value, low, high], at) => {
    if (value === undefined) return [];
    const before = figures[at - 1]?.[2];
    return [
      shape("line", { x1: across(at), x2: across(at), y1: up(low), y2: up(high) }),
      ...(before === undefined ? [] : [shape("line", { class: "line", x1: across(at - 1), x2: across(at), y1: up(before), y2: up(value) })]),
      shape("circle", { cx: across(at), cy: up(value), r: 2.5 }),
    ];
  });
  return [
    shape("svg", { class: "course", "aria-hidden": true }, shape("line", { class: "grid", x2: "100%", y1: up(0), y2: up(0) }), ...marks),
    make("div", { class: "ends" }, make("span", {}, figures[0][0]), make("span", {}, figures.at(-1)[0])),
    make("details", {}, make("summary", {}, "As figures"), figureRows(figures)),
  ];
}

function cardRow([heading, text, figures, overTime]) {
  const drawn = !figures.length ? [] : overTime ? course(figures) : [figureRows(figures)];
  return make("div", { class: "part" }, make("h3", {}, heading), ...drawn, ...(text ? [make("p", {}, text)] : []));
}

function closeCard() {
  card.close();
  cardOpener?.focus({ preventScroll: true });
}

// `here` is what the place that was clicked says of the emoji.
function showCard(emoji, opener, here) {
  const entry = byEmoji.get(emoji);
  if (!entry) return;
  if (!card.contains(opener)) cardOpener = opener;
  const places = Map.groupBy(pictures.filter((picture) => picture.has(emoji)), (picture) => picture.label);
  const ways = [...places].map(([label, [picture]]) =>
    button(label, () => {
      card.close();
      picture.show(emoji);
      picture.svg.focus({ preventScroll: true });
    }),
  );
  const words = [entry.keywords && `Unicode's keywords: ${entry.keywords}.`, entry.near && `Near its description: ${entry.near}.`];
  const rows = [
    ...(here ? [["Where you chose it", here, []]] : []),
    ...(entry.rows.length ? entry.rows.map((row) => lookup.rows[row]) : [["Its use", "This run gives no figure for it.", []]]),
    ["Its public description", words.filter(Boolean).join(" ") || "It is newer than fedmoji's table of words.", []],
  ];
  const parts = rows.map(cardRow);
  const remark = document.querySelector("body > .remark");
  card.replaceChildren(
    make("div", { class: "head" }, make("span", { class: "emoji" }, emoji), make("h2", {}, entry.name), button("×", closeCard, { "aria-label": "Close" })),
    ...(remark ? [make("p", { class: "hint" }, remark.textContent)] : []),
    ...parts,
    make("div", { class: "tools" }, ...ways),
  );
  parts.forEach(makePickable);
  card.setAttribute("aria-label", entry.name || emoji);
  card.style.setProperty("--below", `${document.querySelector(".bar").getBoundingClientRect().bottom + 10}px`);
  card.open = true;
  card.scrollTop = 0;
  card.focus({ preventScroll: true });
}

addEventListener("keydown", (event) => event.key === "Escape" && card?.open && !event.defaultPrevented && closeCard());
