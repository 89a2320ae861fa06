// The HLSL, with how many instructions came from each line.

import { counted, dropdown, element, handleKey, setChoices } from "./dom.js";
import { VirtualRows } from "./rows.js";

export class SourcePane {
  #names = [];
  #file = null;
  #text = { lines: [], counts: [] };
  #marked = new Set();
  #cursor = -1;

  constructor(store) {
    this.store = store;
    this.rows = new VirtualRows("HLSL source", (line) => this.#row(line));
    this.picker = dropdown("Source file", [], (file) => this.#open(Number(file)).then(() => this.rows.reveal(0)));
    this.remark = element("span", { class: "dk-muted" });
    const tools = element("div", { class: "dk-tools" }, this.picker, this.remark);
    this.root = element("div", { class: "dk-pane dk-hlsl-pane", "data-pane": "source" }, tools, this.rows.root);
    this.rows.root.addEventListener(
      "click",
      (event) => getSelection().isCollapsed && this.#select(this.rows.indexOf(event)),
    );
    this.rows.root.addEventListener("keydown", (event) =>
      handleKey(event, { ArrowDown: () => this.#step(1), ArrowUp: () => this.#step(-1) }),
    );
    this.loaded = this.#load();
  }

  async update() {
    await this.loaded;
    const { source } = this.store.marks;
    if (source && source.file !== this.#file) await this.#open(source.file);
    this.#marked = new Set(source?.lines.map((line) => `${source.file}:${line}`));
    if (source) this.rows.reveal((this.#cursor = source.lines[0]));
    this.rows.draw();
  }

  async #load() {
    this.#names = (await this.store.ask("source_names")) ?? [];
    setChoices(this.picker, this.#names.entries());
    await this.#open(0);
    this.rows.reveal(Math.max(this.#text.counts.findIndex(Boolean), 0));
  }

  async #open(file) {
    const text = await this.store.ask("source", { file });
    if (!text) return;
    [this.#file, this.#text, this.picker.value] = [file, text, file];
    this.remark.textContent = text.hasLineInfo ? "" : "Compile with -Zi to link lines to instructions.";
    this.rows.setCount(text.lines.length);
  }

  #row(line) {
    const count = this.#text.counts[line];
    const share = element("b", { title: count ? counted(count, "instruction") : null }, count ? String(count) : "");
    const text = element("span", { html: this.#text.markup[line] });
    const row = element(
      "div",
      { class: "dk-row" },
      element("i", {}, String(line + 1)),
      this.#text.hasLineInfo && share,
      text,
    );
    row.classList.toggle("dk-linked", this.#marked.has(`${this.#file}:${line}`));
    return row;
  }

  /** To the next line that has code. */
  #step(step) {
    const { counts, hasLineInfo } = this.#text;
    let line = this.#cursor + step;
    while (hasLineInfo && counts[line] === 0) line += step;
    if (line in counts) this.#select(line);
  }

  #select(line) {
    if (line === null) return;
    this.#cursor = line;
    this.store.select({ source_file: this.#names[this.#file], source_line: line + 1 });
  }
}
