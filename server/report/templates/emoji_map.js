"use strict";
{
  const MOST_ZOOM = 40;
  const map = document.querySelector(".map");
  const caption = document.getElementById("map-name");
  const { x: edge, width: side } = map.viewBox.baseVal;
  const points = [...map.children].map((node) => ({
    node,
    x: Number(node.getAttribute("x")),
    y: Number(node.getAttribute("y")),
    emoji: node.firstChild.data,
    name: node.lastChild.textContent,
  }));
  const view = { x: edge + side / 2, y: edge + side / 2, zoom: 1 };
  const fingers = new Map();
  let found = null;

  const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
  const unitsPerPixel = () => side / view.zoom / Math.min(map.clientWidth, map.clientHeight);

  function move(right, down) {
    const step = unitsPerPixel();
    const half = side / view.zoom / 2;
    view.x = clamp(view.x + right * step, edge + half, edge + side - half);
    view.y = clamp(view.y + down * step, edge + half, edge + side - half);
    map.setAttribute("viewBox", `${view.x - half} ${view.y - half} ${2 * half} ${2 * half}`);
  }

  // Emoji keep their size on the screen, and one that would cover an earlier one waits for a closer view.
  function thin() {
    const size = Math.min(15 + 2 * view.zoom, 28) * unitsPerPixel();
    const taken = new Map();
    for (const point of found ? [found, ...points.filter((other) => other !== found)] : points) {
      const [column, row] = [Math.floor(point.x / size), Math.floor(point.y / size)];
      const near = [-1, 0, 1].flatMap((a) => [-1, 0, 1].map((b) => taken.get(`${column + a} ${row + b}`)));
      const covered = near.some((other) => other && Math.hypot(other.x - point.x, other.y - point.y) < size);
      if (!covered) taken.set(`${column} ${row}`, point);
      point.node.classList.toggle("covered", covered && view.zoom < MOST_ZOOM);
      point.node.classList.toggle("found", point === found);
    }
    map.setAttribute("font-size", size);
    map.classList.toggle("zoomed", view.zoom > 1);
  }

  function zoom(factor, pointer) {
    const box = map.getBoundingClientRect();
    const right = pointer ? pointer.clientX - box.x - box.width / 2 : 0;
    const down = pointer ? pointer.clientY - box.y - box.height / 2 : 0;
    const before = view.zoom;
    view.zoom = clamp(before * factor, 1, MOST_ZOOM);
    move(right * (view.zoom / before - 1), down * (view.zoom / before - 1));
    thin();
  }

  function name(point) {
    caption.textContent = point ? `${point.emoji} ${point.name}` : "";
  }

  function find(words) {
    const matches = points.filter((point) => point.emoji === words || point.name.toLowerCase().includes(words));
    found = words ? (matches.find((point) => point.name.toLowerCase() === words) ?? matches[0]) : null;
    if (found) Object.assign(view, { x: found.x, y: found.y, zoom: Math.max(view.zoom, 6) });
    name(found);
    if (words && !found) caption.textContent = "No emoji has that name";
    zoom(1);
  }

  map.addEventListener("wheel", (event) => {
    if (!event.cancelable || (event.deltaY > 0 && view.zoom === 1)) return; // the page scrolls on
    event.preventDefault();
    zoom(Math.exp(-clamp(event.deltaY * (event.deltaMode || event.ctrlKey ? 10 : 1), -120, 120) / 300), event);
  }, { passive: false });
  map.addEventListener("dblclick", (event) => zoom(2, event));
  map.addEventListener("pointerover", (event) => name(points.find((point) => point.node === event.target) ?? found));
  map.addEventListener("pointerdown", (event) => fingers.set(event.pointerId, event));
  for (const end of ["pointerup", "pointercancel", "pointerleave"]) {
    map.addEventListener(end, (event) => fingers.delete(event.pointerId));
  }
  map.addEventListener("pointermove", (event) => {
    const last = fingers.get(event.pointerId);
    if (!last) return;
    const other = [...fingers.values()].find((finger) => finger !== last);
    const apart = (finger) => Math.hypot(finger.clientX - other.clientX, finger.clientY - other.clientY) || 1;
    if (other) zoom(apart(event) / apart(last), other);
    else move(last.clientX - event.clientX, last.clientY - event.clientY);
    fingers.set(event.pointerId, event);
  });
  map.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] }[event.key];
    if (!step) return;
    event.preventDefault();
    move(...step);
  });
  document.getElementById("map-in").addEventListener("click", () => zoom(2));
  document.getElementById("map-out").addEventListener("click", () => zoom(1 / 2));
  document.getElementById("map-all").addEventListener("click", () => zoom(0));
  document.getElementById("map-find").addEventListener("input", (event) => find(event.target.value.trim().toLowerCase()));
  document.querySelector(".map-tools").hidden = false;
  new ResizeObserver(thin).observe(map.parentNode);
}
