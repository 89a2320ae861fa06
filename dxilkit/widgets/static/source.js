// The shader's HLSL files one after another, with how many instructions came from each line.

import { button, counted, dropdown, element, handleKey, setChoices, setStates } from "./dom.js";
import { LazyPages, VirtualRows } from "./rows.js";
import { RowSearch } from "./search.js";

const baseName = (path) => path.split(/[\\/]/).at(-1);

export class SourcePane {
  #files = [];
  // One for each row. A file's first is its title, and has no `line`.
  #entries = [];
  #hasLineInfo = false;
  #marked = new Set();
  #bright = null;
  #cursor = null;

  constructor(store) {
    this.store = store;
    this.rows = new VirtualRows("HLSL source", (row) => this.#row(row));
    this.colours = new LazyPages(this.rows, (file) => store.ask("source.colours", { file }));
    this.search = new RowSearch(this.rows, {
      texts: () => this.#entries.map(({ text }) => text),
      cursor: () => this.#cursor,
      moveTo: (row) => this.#moveTo(row),
    });
    this.picker = dropdown("Source file", [], (file) => this.#open(Number(file)));
    this.remark = element("div", { class: "dk-tools dk-remark" });
    const tools = element("div", { class: "dk-tools" }, this.picker, ...this.search.tools);
    this.root = element(
      "div",
      { class: "dk-pane dk-hlsl-pane", "data-pane": "source" },
      tools,
      this.remark,
      this.rows.root,
    );
    this.rows.root.addEventListener("click", (event) => this.#onClick(event));
    this.rows.root.addEventListener("scroll", () => this.#followScroll());
    this.rows.root.addEventListener("keydown", (event) =>
      handleKey(event, { ArrowDown: () => this.#step(1), ArrowUp: () => this.#step(-1) }),
    );
    store.on("spotlight", () => this.#dim());
    this.loaded = this.#load();
  }

  async update() {
    await this.loaded;
    const places = this.#files.length ? this.store.marks.source : [];
    const rows = places.map((place) => this.#rowOf(place));
    this.#marked = new Set(rows);
    this.#listFiles(places);
    if (rows.length) this.#show((this.#cursor = rows[0]));
    this.rows.draw();
  }

  async #load() {
    this.#files = (await this.store.ask("source.files")) ?? [];
    for (const [number, file] of this.#files.entries()) {
      file.start = this.#entries.length;
      file.total = file.counts.reduce((sum, count) => sum + count, 0);
      this.#entries.push({ file: number, text: file.name, count: 0 });
      file.lines.forEach((text, line) => this.#entries.push({ file: number, line, text, count: file.counts[line] }));
    }
    this.#hasLineInfo = this.#files.some(({ total }) => total);
    const byCode = [...this.#files.entries()].sort(([, one], [, other]) => other.total - one.total);
    const label = ({ name, total }) =>
      `${baseName(name)}${this.#hasLineInfo ? ` (${total ? counted(total, "instruction") : "no code"})` : ""}`;
    setChoices(
      this.picker,
      byCode.map(([number, file]) => [number, label(file)]),
    );
    this.rows.setCount(this.#entries.length);
    this.search.refresh();
    this.#dim();
    if (byCode.length) this.#open(this.#files[0].total ? 0 : byCode[0][0]);
  }

  #rowOf([file, line]) {
    return this.#files[file].start + 1 + line;
  }

  /** At its first line that has code. */
  #open(file) {
    const { start, counts } = this.#files[file];
    this.picker.value = String(file);
    this.rows.reveal(start + Math.max(counts.findIndex(Boolean) - 3, 0), true);
  }

  #show(row) {
    this.picker.value = String(this.#entries[row].file);
    this.rows.reveal(row);
  }

  #followScroll() {
    const first = this.rows.firstVisible;
    const inSight = this.#entries.slice(first, first + this.rows.pageLength).map(({ file }) => String(file));
    if (inSight.length && !inSight.includes(this.picker.value)) this.picker.value = inSight[0];
  }

  /** A selection whose lines are in several files gets a button for each. */
  #listFiles(places) {
    const files = [...new Set(places.map(([file]) => file))];
    const buttons = files.map((file) => {
      const own = places.filter(([each]) => each === file);
      const { name } = this.#files[file];
      return button(`${baseName(name)}: ${counted(own.length, "line")}`, name, () => this.#show(this.#rowOf(own[0])));
    });
    const advice = element("span", { class: "dk-muted" }, "Compile with -Zi to link lines to instructions.");
    this.remark.replaceChildren(...(this.#hasLineInfo ? (files.length > 1 ? buttons : []) : [advice]));
  }

  #dim() {
    const places = this.#files.length && this.#hasLineInfo ? this.store.spotlight?.source : null;
    this.#bright = places ? new Set(places.map((place) => this.#rowOf(place))) : null;
    this.rows.draw();
  }

  #row(row) {
    const { file, line, text, count } = this.#entries[row];
    if (line === undefined) return element("div", { class: "dk-row dk-file-name" }, element("span", {}, text));
    const share = element("b", { title: count ? counted(count, "instruction") : null }, count ? String(count) : "");
    const cells = [element("i", {}, String(line + 1)), this.#hasLineInfo && share, this.colours.code(file, line, text)];
    return setStates(element("div", { class: "dk-row" }, ...cells), {
      linked: this.#marked.has(row),
      match: this.search.has(row),
      dimmed: this.#bright?.has(row) === false,
    });
  }

  #onClick(event) {
    const place = this.#selectionAt(this.rows.indexOf(event));
    if (place && getSelection().isCollapsed) this.store.jump(place);
  }

  /** To the next line that has code. */
  #step(step) {
    let row = (this.#cursor ?? this.rows.firstVisible - 1) + step;
    const isSkipped = ({ line, count }) => line === undefined || (this.#hasLineInfo && !count);
    while (row in this.#entries && isSkipped(this.#entries[row])) row += step;
    if (row in this.#entries) this.#moveTo(row);
  }

  #moveTo(row) {
    this.#show((this.#cursor = row));
    const place = this.#selectionAt(row);
    if (place) this.store.select(place);
  }

  #selectionAt(row) {
    const { file, line } = this.#entries[row] ?? {};
    return line === undefined ? null : { source_file: this.#files[file].name, source_line: line + 1 };
  }
}
