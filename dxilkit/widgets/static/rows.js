// A list of any length that keeps only its visible rows in the page.

import { element } from "./dom.js";

const ROW_HEIGHT = 18;
const SPARE_ROWS = 10;
// Browsers cap an element's height, so a longer list scrolls faster than its scroll bar.
const TALLEST = 8_000_000;

/** Coloured lines that come from the kernel a page at a time. `load(number)` resolves to a page's markup. */
export class LazyPages {
  constructor(rows, load, pages = []) {
    this.rows = rows;
    this.load = load;
    this.pages = [...pages];
  }

  /** A line in colour if its page has come, and until then as `text`. */
  code(page, line, text) {
    if (!this.pages[page]) this.#fetch(page);
    const html = this.pages[page][line];
    return element("span", { html }, html === undefined && text);
  }

  async #fetch(page) {
    this.pages[page] = [];
    this.pages[page] = (await this.load(page)) ?? [];
    this.rows.draw();
  }
}

export class VirtualRows {
  #count = 0;
  #frame = 0;
  #wanted = null;
  #top = 0;

  /** `drawRow(index)` gives a row's element. */
  constructor(label, drawRow) {
    this.drawRow = drawRow;
    this.window = element("div", { class: "dk-rows-window" });
    this.spacer = element("div", { class: "dk-rows-spacer" }, this.window);
    this.root = element("div", { class: "dk-rows", tabindex: 0, role: "group", "aria-label": label }, this.spacer);
    this.root.addEventListener("scroll", () => this.#scheduleDraw());
    new ResizeObserver(() => this.#onResize()).observe(this.root);
  }

  get pageLength() {
    return Math.max(Math.floor(this.root.clientHeight / ROW_HEIGHT) - 1, 1);
  }

  get firstVisible() {
    return Math.floor((this.root.scrollTop * this.#scale) / ROW_HEIGHT);
  }

  setCount(count) {
    this.#count = count;
    this.spacer.style.height = `${Math.min(count * ROW_HEIGHT, TALLEST)}px`;
    this.root.style.setProperty("--dk-digits", String(count).length);
    this.draw();
  }

  /** The index of the row that an event happened in, or null. */
  indexOf(event) {
    const row = event.target.closest("[data-row]");
    return row && Number(row.dataset.row);
  }

  /** Scroll as little as will show a row that is near, and to the upper third for one that is far. */
  reveal(index, toTop = false) {
    this.#wanted = this.root.clientHeight ? null : { index, toTop };
    if (this.#wanted) return;
    const [first, page] = [this.firstVisible, this.pageLength];
    if (toTop) this.#scrollToRow(index);
    else if (index < first - 2 || index > first + page + 2) this.#scrollToRow(index - Math.floor(page / 3));
    else if (index <= first) this.#scrollToRow(index);
    else if (index > first + page) this.#scrollToRow(index - page);
    this.draw();
  }

  draw() {
    if (!this.root.clientHeight) return;
    this.#top = this.root.scrollTop;
    const first = Math.max(this.firstVisible - SPARE_ROWS, 0);
    const last = Math.min(this.firstVisible + this.pageLength + SPARE_ROWS, this.#count);
    const rows = Array.from({ length: Math.max(last - first, 0) }, (_, offset) => {
      const row = this.drawRow(first + offset);
      row.dataset.row = first + offset;
      return row;
    });
    this.window.style.top = `${first * ROW_HEIGHT - this.#top * (this.#scale - 1)}px`;
    // Rows that have not changed stay, so that a double click or a text selection survives a redraw.
    const old = new Map([...this.window.children].map((row) => [row.dataset.row, row]));
    const kept = rows.map((row) => this.#reuse(old.get(row.dataset.row), row));
    const isSame = kept.length === old.size && kept.every((row, at) => row === this.window.children[at]);
    if (!isSame) this.window.replaceChildren(...kept);
  }

  #reuse(old, fresh) {
    if (old?.textContent !== fresh.textContent) return fresh;
    const [before, after] = [old, fresh].map((row) => [row, ...row.querySelectorAll("*")]);
    if (before.length !== after.length || before.some((each, at) => each.title !== after[at].title)) return fresh;
    before.forEach((each, at) => (each.className = after[at].className));
    return old;
  }

  get #scale() {
    const [whole, visible] = [this.#count * ROW_HEIGHT, this.root.clientHeight];
    return whole > TALLEST ? (whole - visible) / (TALLEST - visible) : 1;
  }

  #scrollToRow(index) {
    this.root.scrollTop = (index * ROW_HEIGHT) / this.#scale;
  }

  #scheduleDraw() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.draw());
  }

  // A notebook hides or detaches cells that are out of sight, which loses their scroll position.
  #onResize() {
    if (!this.root.clientHeight) return;
    if (this.root.scrollTop === 0) this.root.scrollTop = this.#top;
    if (this.#wanted) this.reveal(this.#wanted.index, this.#wanted.toTop);
    else this.draw();
  }
}
