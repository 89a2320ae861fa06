// A graph's SVG on a surface that pans and zooms.

import { button, element, handleKey } from "./dom.js";

const [LEAST_SCALE, MOST_SCALE] = [0.01, 4];
const LEGIBLE_SCALE = 0.75;
const ZOOM_STEP = 1.25;
const EDGE = 12;
const DRAG_DISTANCE = 4;

export class GraphCanvas {
  #view = { x: 0, y: 0, scale: 1 };
  #whenVisible = null;

  /** `onPick(target)` gets the element that was clicked. */
  constructor(label, onPick) {
    this.surface = element("div", { class: "dk-surface" });
    this.note = element("span");
    this.bar = element(
      "div",
      { class: "dk-canvas-bar" },
      this.note,
      button("+", "Zoom in (+, or Ctrl and the wheel)", () => this.#zoom(ZOOM_STEP)),
      button("\u2212", "Zoom out (-)", () => this.#zoom(1 / ZOOM_STEP)),
      button("Fit", "Fit the whole graph (f)", () => this.fit()),
    );
    this.root = element(
      "div",
      { class: "dk-canvas", tabindex: 0, role: "group", "aria-label": label },
      this.surface,
      this.bar,
    );
    this.root.addEventListener("pointerdown", (event) => this.#onPress(event, onPick));
    this.root.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    this.root.addEventListener("keydown", (event) => handleKey(event, this.#keys));
    new ResizeObserver(() => this.#whenVisible?.()).observe(this.root);
  }

  get nodes() {
    return [...this.surface.querySelectorAll(".dk-node")];
  }

  /** The node that is the subject itself, and not a stub or a folded loop that leads to it. */
  nodeOf(subject) {
    return this.surface.querySelector(`.dk-node[data-subject="${subject}"]:not(.dk-node-stub, .dk-node-folded)`);
  }

  /** Show all of a new drawing if it is then legible, or else the part around `subject`. */
  show({ svg, note }, subject) {
    this.surface.innerHTML = svg;
    this.surface.firstChild.removeAttribute("style");
    this.note.textContent = note;
    this.#whenVisible = () => {
      if (!this.root.clientWidth) return;
      this.#whenVisible = null;
      this.fit();
      if (this.#view.scale >= LEGIBLE_SCALE) return;
      const scale = Math.max(Math.min((this.root.clientWidth - 2 * EDGE) / this.#size.width, 1), LEGIBLE_SCALE);
      this.#move({ scale, x: (this.root.clientWidth - this.#size.width * scale) / 2, y: EDGE });
      this.reveal(this.nodeOf(subject));
    };
    this.#whenVisible();
  }

  fit() {
    if (!this.surface.firstChild) return;
    const { width, height } = this.#size;
    const [room, depth] = [this.root.clientWidth, this.root.clientHeight - this.bar.offsetHeight];
    const scale = Math.min((room - EDGE) / width, (depth - EDGE) / height, 1);
    this.#move({ scale, x: (room - width * scale) / 2, y: (depth - height * scale) / 2 });
  }

  /** Bring an element into sight, along each axis on which it is not. */
  reveal(target) {
    if (!target) return;
    const outer = this.root.getBoundingClientRect();
    const inner = target.getBoundingClientRect();
    const shift = (start, size, room) =>
      start >= 0 && start + size <= room ? 0 : Math.max((room - size) / 2, EDGE) - start;
    this.#pan(
      shift(inner.left - outer.left, inner.width, outer.width),
      shift(inner.top - outer.top, inner.height, outer.height - this.bar.offsetHeight),
    );
  }

  #keys = {
    "+": () => this.#zoom(ZOOM_STEP),
    "=": () => this.#zoom(ZOOM_STEP),
    "-": () => this.#zoom(1 / ZOOM_STEP),
    f: () => this.fit(),
    ArrowLeft: () => this.#pan(60, 0),
    ArrowRight: () => this.#pan(-60, 0),
    ArrowUp: () => this.#pan(0, 60),
    ArrowDown: () => this.#pan(0, -60),
  };

  get #size() {
    return this.surface.firstChild.viewBox.baseVal;
  }

  #move(view) {
    this.#view = view;
    this.surface.style.transform = `translate(${Math.round(view.x)}px, ${Math.round(view.y)}px) scale(${view.scale})`;
  }

  #pan(across, down) {
    this.#move({ ...this.#view, x: this.#view.x + across, y: this.#view.y + down });
  }

  #zoom(factor, atX = this.root.clientWidth / 2, atY = this.root.clientHeight / 2) {
    const { x, y, scale } = this.#view;
    const change = Math.min(Math.max(scale * factor, LEAST_SCALE), MOST_SCALE) / scale;
    this.#move({ scale: scale * change, x: atX - (atX - x) * change, y: atY - (atY - y) * change });
  }

  // Until the graph has been clicked, a plain wheel still scrolls the notebook.
  #onWheel(event) {
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && !this.root.matches(":focus-within")) return;
    event.preventDefault();
    const outer = this.root.getBoundingClientRect();
    if (zooms) this.#zoom(ZOOM_STEP ** (-event.deltaY / 100), event.clientX - outer.left, event.clientY - outer.top);
    else this.#pan(-event.deltaX, -event.deltaY);
  }

  #onPress(press, onPick) {
    if (press.button !== 0 || press.target.closest(".dk-canvas-bar")) return;
    const start = this.#view;
    const gesture = new AbortController();
    const listen = (name, listener) => this.root.addEventListener(name, listener, { signal: gesture.signal });
    let isDrag = false;
    this.root.setPointerCapture(press.pointerId);
    listen("pointermove", (event) => {
      const [across, down] = [event.clientX - press.clientX, event.clientY - press.clientY];
      isDrag ||= Math.hypot(across, down) > DRAG_DISTANCE;
      if (isDrag) this.#move({ ...start, x: start.x + across, y: start.y + down });
    });
    listen("pointerup", () => isDrag || onPick(press.target));
    listen("lostpointercapture", () => gesture.abort());
  }
}
