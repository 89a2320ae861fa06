// The list of functions, beside the call graph.

import { GraphCanvas } from "./canvas.js";
import { element, handleKey, markOnly, searchBox } from "./dom.js";
import { VirtualRows } from "./rows.js";

export class FunctionsPane {
  #shown = [];
  #drawing = null;
  #focus;

  constructor(store) {
    this.store = store;
    this.rows = new VirtualRows("Functions", (index) => this.#row(this.#shown[index]));
    this.filter = searchBox("Filter functions", () => this.#applyFilter());
    this.canvas = new GraphCanvas("Call graph", (target) => this.#select(target.closest(".dk-node")?.dataset.subject));
    const noCalls = element("span", { class: "dk-muted" }, "No function here calls another.");
    const tools = element("div", { class: "dk-tools" }, this.filter, noCalls);
    const list = element("div", { class: "dk-pane dk-function-list" }, tools, this.rows.root);
    this.root = element("div", { class: "dk-pane dk-functions", "data-pane": "functions" }, list, this.canvas.root);
    this.rows.root.addEventListener("click", (event) => this.#select(this.#shown[this.rows.indexOf(event)]?.number));
    this.rows.root.addEventListener("dblclick", () => store.emit("reveal"));
    this.rows.root.addEventListener("keydown", (event) =>
      handleKey(event, {
        ArrowDown: () => this.#step(1),
        ArrowUp: () => this.#step(-1),
        Enter: () => store.emit("reveal"),
      }),
    );
    this.#applyFilter();
  }

  async update(marks) {
    if (this.#position >= 0) this.rows.reveal(this.#position);
    this.rows.draw();
    const focus = marks.function ?? null;
    const isMissing = this.#drawing?.isPartial && focus !== null && focus !== this.#focus && !this.canvas.nodeOf(focus);
    if (!this.#drawing || isMissing) {
      this.#focus = focus;
      const drawing = await this.store.ask("calls", { focus });
      if (!drawing || focus !== this.#focus) return;
      this.canvas.show((this.#drawing = drawing), focus);
      this.root.classList.toggle("dk-no-calls", !drawing.hasCalls);
    }
    const current = this.canvas.nodeOf(this.store.marks.function);
    markOnly(this.canvas.nodes, "dk-current", (each) => each === current);
    this.canvas.reveal(current);
  }

  get #position() {
    const selected = this.store.marks.function;
    return this.#shown.findIndex((each) => each.number === selected);
  }

  #applyFilter() {
    const wanted = this.filter.value.toLowerCase();
    this.#shown = this.store.shader.functions.filter((each) =>
      `${each.name} ${each.stage}`.toLowerCase().includes(wanted),
    );
    this.rows.setCount(this.#shown.length);
  }

  #row({ number, name, stage, blocks, instructions }) {
    const size = element("small", {}, blocks ? `${instructions.toLocaleString("en")} instr.` : "declared");
    const row = element(
      "div",
      { class: "dk-row" },
      element("span", { title: name }, name),
      element("em", {}, stage),
      size,
    );
    row.classList.toggle("dk-current", number === this.store.marks.function);
    return row;
  }

  #step(step) {
    this.#select(this.#shown[this.#position + step]?.number);
  }

  #select(number) {
    if (number !== undefined) this.store.jump({ function: Number(number) });
  }
}
