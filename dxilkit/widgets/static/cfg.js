// The selected function's control flow graph, or its dominator tree.

import { GraphCanvas } from "./canvas.js";
import { dropdown, element, handleKey, isPressed, markOnly, setChoices, setPressed, toggle } from "./dom.js";

/** SVG text has no background, so a rectangle goes behind a marked row. */
function addBand(row, state) {
  const band = row.parentNode.querySelector(".dk-body").cloneNode();
  const shape = { class: `dk-band ${state}`, y: row.getAttribute("y") - 11, height: 15, rx: 0 };
  for (const [name, value] of Object.entries(shape)) band.setAttribute(name, value);
  row.before(band);
}

export class CfgPane {
  #function = null;
  #drawing = null;
  #drawn = "";
  #isDrawing = false;
  #isFromClick = false;

  constructor(store) {
    this.store = store;
    this.canvas = new GraphCanvas("Control flow graph", (target) => this.#pick(target));
    const redraw = () => this.update();
    this.code = toggle("Code", "Show the instructions in each block", !store.isBesideListing, () => {
      this.hasChosenCode = true;
      redraw();
    });
    this.dominators = toggle("Dominators", "Draw the dominator tree", false, redraw);
    this.fold = toggle("Fold loops", "Draw each loop as one node; a click opens it", false, redraw);
    this.heat = dropdown("Shade blocks by how many instructions of a kind they have", [["", "No heat"]], () =>
      this.#shade(),
    );
    const tools = element("div", { class: "dk-tools" }, this.code, this.dominators, this.fold, this.heat);
    this.root = element("div", { class: "dk-pane", "data-pane": "cfg" }, tools, this.canvas.root);
    store.on("spotlight", () => this.#dim());
    this.canvas.root.addEventListener("keydown", (event) =>
      handleKey(event, { "]": () => this.#step(1), "[": () => this.#step(-1) }),
    );
  }

  /** One layout is under way at a time; whatever changes meanwhile is looked at when it ends. */
  async update() {
    const { function: selected, focus = 0 } = this.store.marks;
    if (this.store.function?.blocks && (selected !== undefined || !this.#function))
      this.#function = this.store.function;
    if (this.#isDrawing || !this.#function) return;
    if (!this.hasChosenCode) setPressed(this.code, !this.store.isBesideListing);
    const number = this.#function.number;
    const style = {
      is_compact: !isPressed(this.code),
      is_dominator_tree: isPressed(this.dominators),
      folds_loops: isPressed(this.fold),
    };
    const [wanted, isOwn] = [JSON.stringify([number, style]), selected === number];
    if (wanted === this.#drawn && (!isOwn || this.canvas.nodeOf(focus))) return this.#mark();
    this.#isDrawing = true;
    this.root.setAttribute("aria-busy", true);
    const drawing = await this.store.ask("cfg", { number, focus: isOwn ? focus : 0, ...style });
    this.root.setAttribute("aria-busy", false);
    this.#isDrawing = this.#isFromClick = false;
    if (!drawing) return;
    [this.#drawing, this.#drawn] = [drawing, wanted];
    this.canvas.show(drawing, isOwn ? focus : 0);
    this.#offerHeat();
    this.#dim();
    await this.update();
  }

  #mark() {
    const marks = this.store.marks;
    const isOwn = marks.function === this.#function.number;
    const { block, instruction, finding } = isOwn ? marks.selection : {};
    const [blocks, instructions] = [marks.relatedBlocks, marks.relatedInstructions].map(
      (each) => new Set(isOwn ? each : []),
    );
    const nodes = this.canvas.nodes;
    const node = block === undefined ? null : this.canvas.nodeOf(block);
    markOnly(nodes, "dk-current", (each) => each === node);
    markOnly(nodes, "dk-faulty", (each) => each === node && finding !== undefined);
    markOnly(nodes, "dk-linked", (each) => blocks.has(Number(each.dataset.subject)));
    const rows = [...this.canvas.surface.querySelectorAll("[data-instruction]")];
    const current = rows.filter((each) => Number(each.dataset.instruction) === instruction);
    for (const old of this.canvas.surface.querySelectorAll(".dk-band")) old.remove();
    for (const each of rows) if (instructions.has(Number(each.dataset.instruction))) addBand(each, "dk-linked");
    for (const each of current) addBand(each, "dk-current");
    if (isOwn && !this.#isFromClick) this.canvas.reveal(current[0] ?? this.canvas.nodeOf(marks.focus));
    this.#isFromClick = false;
  }

  #dim() {
    const { spotlight } = this.store;
    const own = spotlight?.functions[this.#function?.number];
    const [blocks, instructions] = [new Set(own?.blocks), new Set(own?.instructions)];
    const nodes = this.canvas.nodes.filter((node) => !node.matches(".dk-node-folded"));
    const rows = this.canvas.surface.querySelectorAll("[data-instruction]");
    markOnly(nodes, "dk-dimmed", (node) => spotlight && !blocks.has(Number(node.dataset.subject)));
    markOnly(rows, "dk-dimmed", (row) => spotlight && !instructions.has(Number(row.dataset.instruction)));
  }

  #offerHeat() {
    const chosen = this.heat.value;
    const kinds = new Set([...Object.keys(this.#drawing.heat), ...(chosen ? [chosen] : [])]);
    setChoices(this.heat, [["", "No heat"], ...[...kinds].map((kind) => [kind, `Heat: ${kind}`])]);
    this.heat.value = chosen;
    this.#shade();
  }

  #shade() {
    if (!this.#drawing) return;
    const kind = this.heat.value;
    const counts = this.#drawing.heat[kind] ?? {};
    const most = Math.max(...Object.values(counts), 0);
    for (const node of markOnly(this.canvas.nodes, "dk-heated", (each) => kind && !each.matches(".dk-node-stub"))) {
      node.style.setProperty("--dk-heat", `${(60 * (counts[node.dataset.subject] ?? 0)) / (most || 1)}%`);
    }
    const legend = kind && `The hottest block has ${most.toLocaleString("en")}.`;
    const about = this.#drawing.note || `${this.#drawing.facts}.`;
    this.canvas.note.textContent = `${about} ${legend}`;
  }

  #pick(target) {
    const node = target.closest(".dk-node");
    if (!node) return;
    const instruction = target.closest("[data-instruction]")?.dataset.instruction;
    const place = instruction ? { instruction: Number(instruction) } : { block: Number(node.dataset.subject) };
    this.#isFromClick = !node.matches(".dk-node-stub");
    this.store.jump({ function: this.#function.number, ...place });
  }

  #step(step) {
    const block = (this.store.marks.selection.block ?? -1) + step;
    if (block >= 0 && block < this.#function?.blocks) this.store.select({ function: this.#function.number, block });
  }
}
