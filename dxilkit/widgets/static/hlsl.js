// The decompiled HLSL. Each line knows its lines of the listing, and so their marks, findings and values.

import { element, handleKey, setStates } from "./dom.js";
import { LazyPages, VirtualRows } from "./rows.js";
import { RowSearch } from "./search.js";

const MOST_VALUES = 4;

export class HlslPane {
  #lines = [];
  #linked = new Set();
  #cursor = null;
  #isFromClick = false;

  constructor(store) {
    this.store = store;
    this.rows = new VirtualRows("Decompiled HLSL", (row) => this.#row(row));
    this.colours = new LazyPages(this.rows, (number) => store.ask("hlsl.page", { number }));
    this.search = new RowSearch(this.rows, {
      texts: () => this.#lines.map(({ text }) => text),
      cursor: () => this.#cursor,
      moveTo: (row) => this.#moveTo(row),
    });
    this.about = element("span", { class: "dk-muted" }, "Decompiling\u2026");
    this.gaps = element("div", { class: "dk-note dk-warn dk-remark" });
    const tools = element(
      "div",
      { class: "dk-tools" },
      ...this.search.tools,
      element("span", { class: "dk-gap" }),
      this.about,
    );
    this.root = element(
      "div",
      { class: "dk-pane dk-hlsl-pane", "data-pane": "hlsl" },
      tools,
      this.gaps,
      this.rows.root,
    );
    this.rows.root.addEventListener("click", (event) => this.#onClick(event));
    this.rows.root.addEventListener("keydown", (event) =>
      handleKey(event, { ArrowDown: () => this.#step(1), ArrowUp: () => this.#step(-1) }),
    );
    for (const event of ["findings", "spotlight", "step"]) store.on(event, () => this.rows.draw());
    this.loaded = this.#load();
  }

  async update() {
    await this.loaded;
    const { selection, line, related, blockLines } = this.store.marks;
    const rowsWith = (test) => [...this.#lines.keys()].filter((row) => this.#lines[row].listed.some(test));
    const isBlock = blockLines && selection.instruction === undefined;
    const uses = new Set(related);
    const own = selection.hlsl_line ? [selection.hlsl_line - 1] : rowsWith((each) => each === line);
    const linked = rowsWith((each) => (isBlock ? blockLines[0] <= each && each <= blockLines[1] : uses.has(each)));
    this.#linked = new Set(selection.hlsl_line ? [] : [...own, ...linked]);
    this.#cursor = own[0] ?? null;
    const first = own[0] ?? linked[0];
    if (first !== undefined && !this.#isFromClick) this.rows.reveal(first);
    this.#isFromClick = false;
    this.rows.draw();
  }

  async #load() {
    const source = await this.store.ask("hlsl.document");
    this.about.textContent = source ? "decompiled" : "It could not be decompiled.";
    if (!source) return;
    this.#lines = source.lines;
    this.gaps.textContent = source.gaps;
    this.rows.setCount(this.#lines.length);
    this.search.refresh();
    this.rows.reveal(Math.max(this.#lines.findIndex(({ listed }) => listed.length) - 3, 0), true);
  }

  #row(row) {
    const { text, listed, results } = this.#lines[row];
    const { bright } = this.store;
    const { linesPerPage } = this.store.shader;
    const code = this.colours.code(Math.floor(row / linesPerPage), row % linesPerPage, text);
    const finding = listed.map((line) => this.store.findingAt(line)).find(Boolean);
    const number = element("i", { class: finding && `dk-${finding.severity}`, title: finding?.text }, String(row + 1));
    return setStates(element("div", { class: "dk-row" }, number, code, this.#values(results)), {
      current: row === this.#cursor,
      linked: this.#linked.has(row),
      match: this.search.has(row),
      dimmed: bright && !listed.some((line) => bright.has(line)),
    });
  }

  #values(results) {
    const held = results.map(([line, name]) => ({ name, ...this.store.valueAt(line) })).filter(({ text }) => text);
    if (!held.length) return null;
    const texts = held.map(({ name, text }) => `${name} = ${text}`);
    const shown = texts.slice(0, MOST_VALUES).join(", ") + (texts.length > MOST_VALUES ? ", \u2026" : "");
    const states = {
      ahead: held.every(({ isAhead }) => isAhead),
      "non-finite": held.some(({ isNonFinite }) => isNonFinite),
    };
    return setStates(element("samp", { title: texts.join("\n") }, shown), states);
  }

  #onClick(event) {
    const row = this.rows.indexOf(event);
    if (row === null || !getSelection().isCollapsed) return;
    const { select } = event.target.dataset;
    this.#isFromClick = true;
    this.store.jump(select ? JSON.parse(select) : { hlsl_line: row + 1 });
  }

  /** To the next line that has code. */
  #step(step) {
    let row = (this.#cursor ?? this.rows.firstVisible - 1) + step;
    while (this.#lines[row]?.listed.length === 0) row += step;
    if (row in this.#lines) this.#moveTo(row);
  }

  #moveTo(row) {
    this.rows.reveal((this.#cursor = row));
    this.store.select({ hlsl_line: row + 1 });
  }
}
