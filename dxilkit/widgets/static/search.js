// A search through rows of text.

import { button, counted, element, handleKey, searchBox } from "./dom.js";

/** The item after `line` in a sorted list, or the one before it, going round at the ends. */
export function neighbour(lines, line, step) {
  if (step > 0) return lines.find((each) => each > line) ?? lines[0];
  return lines.findLast((each) => each < line) ?? lines.at(-1);
}

export class RowSearch {
  #texts = null;
  #matches = [];
  #matched = new Set();

  /** `texts()` gives every row's text, `cursor()` the current row or null, and `moveTo(row)` makes one current. */
  constructor(rows, { texts, cursor, moveTo }) {
    this.rows = rows;
    this.pane = { texts, cursor, moveTo };
    this.box = searchBox("Search", () => this.#find());
    this.tally = element("span", { class: "dk-muted", "aria-live": "polite" });
    this.tools = [
      this.box,
      button("\u2191", "Previous match (N)", () => this.step(-1)),
      button("\u2193", "Next match (n)", () => this.step(1)),
      this.tally,
    ];
    const boxKeys = { Enter: (event) => this.step(event.shiftKey ? -1 : 1), Escape: () => rows.root.focus() };
    this.box.addEventListener("keydown", (event) => handleKey(event, boxKeys));
    rows.root.addEventListener("keydown", (event) =>
      handleKey(event, { n: () => this.step(1), N: () => this.step(-1) }),
    );
  }

  has(row) {
    return this.#matched.has(row);
  }

  focus() {
    this.box.focus();
    this.box.select();
  }

  /** The rows' texts have changed. */
  refresh() {
    this.#texts = null;
    if (this.box.value) this.#find();
  }

  step(step) {
    const row = neighbour(this.#matches, this.#start, step);
    if (row === undefined) return;
    this.tally.textContent = `${this.#matches.indexOf(row) + 1} of ${this.#matches.length.toLocaleString("en")}`;
    this.pane.moveTo(row);
  }

  /** The cursor if it is in sight or on a match, and otherwise the top of the page. */
  get #start() {
    const [cursor, top] = [this.pane.cursor(), this.rows.firstVisible];
    const counts = cursor !== null && (Math.abs(cursor - top) <= this.rows.pageLength || this.has(cursor));
    return counts ? cursor : top - 1;
  }

  #find() {
    const wanted = this.box.value.toLowerCase();
    this.#texts ??= this.pane.texts().map((text) => text.toLowerCase());
    this.#matches = wanted ? [...this.#texts.keys()].filter((row) => this.#texts[row].includes(wanted)) : [];
    this.#matched = new Set(this.#matches);
    this.tally.textContent = wanted && counted(this.#matches.length, "line");
    if (this.#matches.length) this.rows.reveal(neighbour(this.#matches, this.#start, 1));
    this.rows.draw();
  }
}
