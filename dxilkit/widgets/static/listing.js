// The listing: the whole module, with search and the keys for moving through it.

import { element, handleKey, isPressed, setStates, toggle } from "./dom.js";
import { LazyPages, VirtualRows } from "./rows.js";
import { neighbour, RowSearch } from "./search.js";

export class ListingPane {
  #marks;
  #cursor = null;
  #related = new Set();
  #isFromClick = false;

  constructor(store) {
    const { lines, pages, plain } = store.shader;
    this.store = store;
    this.#marks = store.marks;
    this.rows = new VirtualRows("Listing", (line) => this.#row(line));
    const loader = (isExact) => (number) => store.ask("listing_page", { number, is_exact: isExact });
    this.readablePages = new LazyPages(this.rows, loader(false), pages);
    this.exactPages = new LazyPages(this.rows, loader(true));
    this.search = new RowSearch(this.rows, {
      // Both forms of a line are searched, so `dx.op.sample` and `Sample(` each find it.
      texts: () => lines.map((text, line) => `${text}\n${store.shader.plain[line] ?? ""}`),
      cursor: () => this.#cursor,
      moveTo: (line) => this.#moveTo(line),
    });
    this.exact = toggle("DXC text", "Show the text as DXC lists it (t)", false, () => this.rows.draw());
    const gap = element("span", { class: "dk-gap" });
    const tools = element("div", { class: "dk-tools" }, ...this.search.tools, gap, this.exact);
    this.root = element("div", { class: "dk-pane", "data-pane": "listing" }, tools, this.rows.root);
    this.rows.root.addEventListener("click", (event) => this.#onClick(event));
    this.rows.root.addEventListener("dblclick", () => this.#follow());
    this.rows.root.addEventListener("keydown", (event) => handleKey(event, this.#keys));
    this.rows.setCount(lines.length);
    this.rows.reveal(store.function?.line ?? 0, true);
    for (const event of ["findings", "spotlight", "step"]) store.on(event, () => this.rows.draw());
    // A long listing's readable lines are wanted whole only by the search.
    if (!plain.length) this.search.box.addEventListener("focus", () => this.#loadPlainLines(), { once: true });
  }

  async #loadPlainLines() {
    this.store.shader.plain = (await this.store.ask("plain_lines")) ?? [];
    this.search.refresh();
  }

  update(marks) {
    this.#marks = marks;
    this.#cursor = marks.line ?? null;
    this.#related = new Set(marks.related);
    if (!this.#isFromClick) this.#revealSelection();
    this.#isFromClick = false;
    this.rows.draw();
  }

  /** For a block or a subject, show its first line and as many of the others as fit. */
  #revealSelection() {
    const { line, related, blockLines, selection } = this.#marks;
    const first = line ?? related[0];
    if (first === undefined) return;
    const isBlock = blockLines && selection.instruction === undefined;
    const last = isBlock ? blockLines[1] : Number.isInteger(line) ? first : related.at(-1);
    this.rows.reveal(Math.min(last, first + this.rows.pageLength - 2));
    this.rows.reveal(first);
  }

  #keys = {
    ArrowDown: () => this.#moveBy(1),
    ArrowUp: () => this.#moveBy(-1),
    PageDown: () => this.#moveBy(this.rows.pageLength),
    PageUp: () => this.#moveBy(-this.rows.pageLength),
    Home: () => this.#moveTo(0),
    End: () => this.#moveTo(Infinity),
    ArrowRight: () => this.#pickValue(1),
    ArrowLeft: () => this.#pickValue(-1),
    Enter: () => this.#follow(),
    "]": () => this.#moveTo(neighbour(this.store.shader.blockLines, this.#here, 1)),
    "[": () => this.#moveTo(neighbour(this.store.shader.blockLines, this.#here, -1)),
    u: () => this.#visitRelated(1),
    U: () => this.#visitRelated(-1),
    ")": () => this.#moveTo(neighbour(this.store.spotlight?.lines ?? [], this.#here, 1)),
    "(": () => this.#moveTo(neighbour(this.store.spotlight?.lines ?? [], this.#here, -1)),
    t: () => this.exact.click(),
  };

  get #here() {
    return this.#cursor ?? this.rows.firstVisible - 1;
  }

  #code(line) {
    const { lines, plain, linesPerPage } = this.store.shader;
    const [page, within] = [Math.floor(line / linesPerPage), line % linesPerPage];
    if (isPressed(this.exact)) return this.exactPages.code(page, within, lines[line]);
    return this.readablePages.code(page, within, plain[line] || lines[line]);
  }

  #value(line) {
    if (!this.store.step) return null;
    const { text, isAhead, isNonFinite } = this.store.valueAt(line) ?? {};
    return setStates(element("samp", { title: text || null }, text), { ahead: isAhead, "non-finite": isNonFinite });
  }

  #row(line) {
    const { token, definition, blockLines, selection } = this.#marks;
    const finding = this.store.findingAt(line);
    const number = element("i", { class: finding && `dk-${finding.severity}`, title: finding?.text }, String(line + 1));
    const row = element("div", { class: "dk-row" }, number, this.#value(line), this.#code(line));
    const isInBlock = Boolean(blockLines) && blockLines[0] <= line && line <= blockLines[1];
    setStates(row, {
      current: line === this.#cursor,
      "in-block": isInBlock,
      linked: this.#related.has(line) || (isInBlock && selection.instruction === undefined),
      definition: line === definition,
      match: this.search.has(line),
      dimmed: this.store.bright?.has(line) === false,
    });
    if (line === definition || line === this.#marks.line || this.#related.has(line)) {
      for (const value of row.querySelectorAll("[data-value]"))
        value.classList.toggle("dk-same", value.dataset.value === token);
    }
    return row;
  }

  #onClick(event) {
    const line = this.rows.indexOf(event);
    // Dragging selects text to copy, and the second click of two belongs to the double click.
    if (line === null || event.detail > 1 || !getSelection().isCollapsed) return;
    this.#cursor = line;
    this.#isFromClick = true;
    this.rows.draw();
    this.clicked = this.store.jump({ line: line + 1, value: event.target.dataset.value });
  }

  #moveBy(step) {
    this.#moveTo(this.#cursor === null ? this.rows.firstVisible : this.#cursor + step);
  }

  #moveTo(line) {
    if (line === undefined) return;
    this.#cursor = Math.max(Math.min(line, this.store.shader.lines.length - 1), 0);
    this.rows.reveal(this.#cursor);
    this.store.select({ line: this.#cursor + 1 });
  }

  #pickValue(step) {
    if (this.#cursor === null) return;
    const tokens = [...this.#code(this.#cursor).querySelectorAll("[data-value]")];
    const values = [...new Set(tokens.map((token) => token.dataset.value))];
    const value = values.at((values.indexOf(this.#marks.token) + step) % values.length);
    if (value) this.store.select({ line: this.#cursor + 1, value });
  }

  async #follow() {
    await this.clicked;
    const { definition, definitionSelection, line } = this.store.marks;
    if (definitionSelection && definition !== line) this.store.jump(definitionSelection);
  }

  #visitRelated(step) {
    const line = neighbour(this.#marks.related, this.#here, step);
    if (line !== undefined) this.store.visit(line);
  }
}
