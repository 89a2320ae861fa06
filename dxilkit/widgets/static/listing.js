// The listing: the whole module, with search and the keys for moving through it.

import { button, counted, element, handleKey, isPressed, searchBox, toggle } from "./dom.js";
import { VirtualRows } from "./rows.js";

/** The item after `line` in a sorted list, or the one before it, going round at the ends. */
function neighbour(lines, line, step) {
  if (step > 0) return lines.find((each) => each > line) ?? lines[0];
  return lines.findLast((each) => each < line) ?? lines.at(-1);
}

export class ListingPane {
  #marks;
  #cursor = null;
  #related = new Set();
  #matches = [];
  #matched = new Set();
  #findings = new Map();
  #isFromClick = false;
  // The coloured lines, a page at a time. A page that has been asked for and has not come is empty.
  #pages = { readable: [], exact: [] };

  constructor(store) {
    this.store = store;
    this.#marks = store.marks;
    this.#pages.readable = [...store.shader.pages];
    this.rows = new VirtualRows("Listing", (line) => this.#row(line));
    this.search = searchBox("Search", () => this.#find());
    this.found = element("span", { class: "dk-muted", "aria-live": "polite" });
    this.exact = toggle("DXC text", "Show the text as DXC lists it (t)", false, () => this.rows.draw());
    const steps = [
      button("\u2191", "Previous match (N)", () => this.#step(-1)),
      button("\u2193", "Next match (n)", () => this.#step(1)),
    ];
    const tools = element(
      "div",
      { class: "dk-tools" },
      this.search,
      ...steps,
      this.found,
      element("span", { class: "dk-gap" }),
      this.exact,
    );
    this.root = element("div", { class: "dk-pane", "data-pane": "listing" }, tools, this.rows.root);
    this.rows.root.addEventListener("click", (event) => this.#onClick(event));
    this.rows.root.addEventListener("dblclick", () => this.#follow());
    this.rows.root.addEventListener("keydown", (event) => handleKey(event, this.#keys));
    this.search.addEventListener("keydown", (event) => handleKey(event, this.#searchKeys));
    this.rows.setCount(store.shader.lines.length);
    this.rows.reveal(store.function?.line ?? 0, true);
    store.on("findings", () => this.#showFindings());
    this.#showFindings();
    // After the requests of the view beside it, which are quick.
    if (!store.shader.plain.length) setTimeout(() => this.#loadPlainLines());
  }

  async #loadPlainLines() {
    this.store.shader.plain = (await this.store.ask("plain_lines")) ?? [];
    this.searchable = null;
    this.rows.draw();
  }

  update(marks) {
    this.#marks = marks;
    this.#cursor = marks.line ?? null;
    this.#related = new Set(marks.related);
    if (!this.#isFromClick) this.#revealSelection();
    this.#isFromClick = false;
    this.rows.draw();
  }

  focusSearch() {
    this.search.focus();
    this.search.select();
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
    n: () => this.#step(1),
    N: () => this.#step(-1),
    u: () => this.#visitRelated(1),
    U: () => this.#visitRelated(-1),
    t: () => this.exact.click(),
  };

  #searchKeys = {
    Enter: (event) => this.#step(event.shiftKey ? -1 : 1),
    Escape: () => this.rows.root.focus(),
  };

  get #here() {
    return this.#cursor ?? this.rows.firstVisible - 1;
  }

  /** A line's code: in colour if its page has come, and until then as text. */
  #code(line) {
    const { lines, plain, linesPerPage } = this.store.shader;
    const [isExact, number] = [isPressed(this.exact), Math.floor(line / linesPerPage)];
    const pages = isExact ? this.#pages.exact : this.#pages.readable;
    if (!pages[number]) this.#loadPage(pages, number, isExact);
    const html = pages[number][line % linesPerPage];
    return element("span", { html }, html === undefined && ((!isExact && plain[line]) || lines[line]));
  }

  async #loadPage(pages, number, isExact) {
    pages[number] = [];
    pages[number] = (await this.store.ask("listing_page", { number, is_exact: isExact })) ?? [];
    this.rows.draw();
  }

  #row(line) {
    const { token, definition, blockLines, selection } = this.#marks;
    const finding = this.#findings.get(line);
    const number = element("i", { class: finding && `dk-${finding.severity}`, title: finding?.text }, String(line + 1));
    const row = element("div", { class: "dk-row" }, number, this.#code(line));
    const isInBlock = Boolean(blockLines) && blockLines[0] <= line && line <= blockLines[1];
    const states = {
      "dk-current": line === this.#cursor,
      "dk-in-block": isInBlock,
      "dk-linked": this.#related.has(line) || (isInBlock && selection.instruction === undefined),
      "dk-definition": line === definition,
      "dk-match": this.#matched.has(line),
    };
    for (const [name, isOn] of Object.entries(states)) row.classList.toggle(name, isOn);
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
    this.clicked = this.store.select({ line: line + 1, value: event.target.dataset.value });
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
    const { definition, line } = this.store.marks;
    if (Number.isInteger(definition) && definition !== line) this.store.jump({ line: definition + 1 });
  }

  #visitRelated(step) {
    const line = neighbour(this.#marks.related, this.#here, step);
    if (line !== undefined) this.store.visit(line);
  }

  /** Both forms of a line are searched, so `dx.op.sample` and `Sample(` each find it. */
  #find() {
    const { lines, plain } = this.store.shader;
    const wanted = this.search.value.toLowerCase();
    this.searchable ??= lines.map((text, line) => `${text}\n${plain[line] ?? ""}`.toLowerCase());
    this.#matches = wanted ? [...this.searchable.keys()].filter((line) => this.searchable[line].includes(wanted)) : [];
    this.#matched = new Set(this.#matches);
    this.found.textContent = wanted && counted(this.#matches.length, "line");
    if (this.#matches.length) this.rows.reveal(neighbour(this.#matches, this.#here, 1));
    this.rows.draw();
  }

  #step(step) {
    const isCursorInSight = Math.abs(this.#here - this.rows.firstVisible) <= this.rows.pageLength;
    const from = isCursorInSight || this.#matched.has(this.#cursor) ? this.#here : this.rows.firstVisible - 1;
    const line = neighbour(this.#matches, from, step);
    if (line === undefined) return;
    this.found.textContent = `${this.#matches.indexOf(line) + 1} of ${this.#matches.length.toLocaleString("en")}`;
    this.#moveTo(line);
  }

  #showFindings() {
    // Errors come first, and must win a line that also has advice.
    this.#findings = new Map([...(this.store.findings ?? [])].reverse().map((finding) => [finding.line, finding]));
    this.rows.draw();
  }
}
