// Zoom, pan and arrow keys for a picture of emoji. A plain wheel and one finger's swipe always scroll the page.
class Viewport {
  #fingers = new Map();
  #travel = 0;
  #ring = shape("circle", { class: "ring" });
  zoom = 1;
  marked = null;

  // A point has an `emoji`, a `node`, `x` and `y`. `on` has what to do once the view `changed`, on a `step` by key and on a `tap`.
  constructor(svg, points, mostZoom, on) {
    Object.assign(this, { svg, points, mostZoom, on });
    this.frame(svg.getAttribute("viewBox").split(" ").map(Number));
    filled(svg, { tabindex: 0, role: "application" });
    for (const each of all("[data-zoom]", svg.parentNode)) each.addEventListener("click", () => this.scale(Number(each.dataset.zoom)));
    svg.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    svg.addEventListener("keydown", (event) => this.#key(event));
    svg.addEventListener("pointermove", (event) => this.#drag(event));
    svg.addEventListener("pointerdown", (event) => {
      this.#travel = this.#fingers.size ? Infinity : 0;
      this.#fingers.set(event.pointerId, event);
    });
    for (const end of ["pointerup", "pointercancel", "pointerleave"]) svg.addEventListener(end, (event) => this.#fingers.delete(event.pointerId));
    svg.addEventListener("click", (event) => this.#travel < 6 && on.tap(this.under(event)));
  }

  frame([left, top, width, height]) {
    Object.assign(this, { left, top, width, height, x: left + width / 2, y: top + height / 2, zoom: 1 });
    this.#move(0, 0);
  }

  get unitsPerPixel() {
    const box = this.svg.getBoundingClientRect();
    return box.width ? Math.max(this.width / box.width, this.height / box.height) / this.zoom : 1;
  }

  under(event) {
    return this.points.find((point) => point.node === event.target);
  }

  scale(factor, pointer) {
    const box = this.svg.getBoundingClientRect();
    const [right, down] = pointer ? [pointer.clientX - box.x - box.width / 2, pointer.clientY - box.y - box.height / 2] : [0, 0];
    const before = this.zoom;
    this.zoom = clamp(before * factor, 1, this.mostZoom);
    if (!pointer && this.marked) Object.assign(this, { x: this.marked.x, y: this.marked.y });
    this.#move(right * (this.zoom / before - 1), down * (this.zoom / before - 1));
    this.on.changed();
  }

  mark(point, radius) {
    this.marked = point;
    if (!point) return this.#ring.remove();
    this.svg.append(filled(this.#ring, { cx: point.x, cy: point.y, r: radius }));
  }

  reveal(point) {
    const reach = 0.45 / this.zoom;
    if (Math.abs(point.x - this.x) > reach * this.width || Math.abs(point.y - this.y) > reach * this.height) this.scale(1);
    const { top, bottom } = point.node.getBoundingClientRect();
    if (top < innerHeight / 5 || bottom > innerHeight) scrollBy(0, top - innerHeight / 2);
  }

  #move(right, down) {
    const [step, width, height] = [right || down ? this.unitsPerPixel : 0, this.width / this.zoom, this.height / this.zoom];
    this.x = clamp(this.x + right * step, this.left + width / 2, this.left + this.width - width / 2);
    this.y = clamp(this.y + down * step, this.top + height / 2, this.top + this.height - height / 2);
    this.svg.setAttribute("viewBox", `${this.x - width / 2} ${this.y - height / 2} ${width} ${height}`);
    this.svg.classList.toggle("zoomed", this.zoom > 1);
  }

  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return; // a trackpad's pinch comes with Ctrl too
    event.preventDefault();
    this.scale(Math.exp(-clamp(10 * event.deltaY, -120, 120) / 300), event);
  }

  #drag(event) {
    const last = this.#fingers.get(event.pointerId);
    if (!last) return;
    const other = [...this.#fingers.values()].find((finger) => finger !== last);
    const apart = (one, another) => Math.hypot(one.clientX - another.clientX, one.clientY - another.clientY);
    // With two fingers, the picture follows the point between them.
    const share = other ? 0.5 : 1;
    this.#move(share * (last.clientX - event.clientX), share * (last.clientY - event.clientY));
    if (other) {
      const between = { clientX: (event.clientX + other.clientX) / 2, clientY: (event.clientY + other.clientY) / 2 };
      this.scale((apart(event, other) || 1) / (apart(last, other) || 1), between);
    }
    this.#travel += apart(event, last);
    this.#fingers.set(event.pointerId, event);
  }

  #key(event) {
    const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (way) this.#step(way);
    else if (factor) this.scale(factor);
    else if (event.key === "Enter" && this.marked) showCard(this.marked.emoji, this.svg);
    else if (event.key === "Escape" && this.marked) this.on.step(null);
    else return;
    event.preventDefault();
  }

  #step([right, down]) {
    const from = this.marked ?? this;
    const ahead = (point) => (point.x - from.x) * right + (point.y - from.y) * down;
    const aside = (point) => Math.abs((point.x - from.x) * down - (point.y - from.y) * right);
    const open = this.points.filter((point) => !point.node.classList.contains("covered") && (!this.marked || ahead(point) > 0));
    const next = least(open, (point) => Math.abs(ahead(point)) + 2 * aside(point));
    if (!next) return;
    this.on.step(next);
    this.reveal(next);
  }
}

const pointsOf = (nodes) =>
  nodes.map((node) => {
    const [x, y] = numbers(node, "x", "y");
    return { node, x, y, emoji: node.firstChild?.data };
  });
const pictures = []; // each says whether it `has` an emoji, and can `show` it
