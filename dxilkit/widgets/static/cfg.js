// The selected function's control flow graph, or its dominator tree.

import { GraphCanvas } from "./canvas.js";
import { dropdown, element, handleKey, isPressed, markOnly, setChoices, setPressed, toggle } from "./dom.js";

const [LIVE, VISITS] = ["live values", "this thread's visits"];
const KEYS = {
  "dk-divergent": ["diverges", "A wave's lanes may go different ways"],
  "dk-under-divergent": ["some lanes", "Only part of a wave may run the block"],
  "dk-on-path": ["this thread", "The edges that the thread which is followed takes"],
};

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
  #live = new Map();

  constructor(store) {
    this.store = store;
    this.canvas = new GraphCanvas("Control flow graph", (target) => this.#pick(target));
    const redraw = () => this.update();
    this.code = toggle("Code", "Show the instructions in each block", !store.isCramped, () => {
      this.hasChosenCode = true;
      redraw();
    });
    this.dominators = toggle("Dominators", "Draw the dominator tree", false, redraw);
    this.fold = toggle("Fold loops", "Draw each loop as one node; a click opens it", false, redraw);
    this.heat = dropdown(
      "Shade blocks by live values, by a thread's visits, or by instructions of a kind",
      [["", "No heat"]],
      () => this.#shade(),
    );
    this.key = element("div", { class: "dk-graph-key dk-remark" });
    const tools = element("div", { class: "dk-tools" }, this.code, this.dominators, this.fold, this.heat);
    this.root = element("div", { class: "dk-pane", "data-pane": "cfg" }, tools, this.key, this.canvas.root);
    store.on("spotlight", () => this.#dim());
    store.on("step", () => this.#showPath());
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
    if (!this.hasChosenCode) setPressed(this.code, !this.store.isCramped);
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
    this.#showPath();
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

  /** The blocks and edges that the thread which is followed goes through, in this function. */
  get #path() {
    const { thread } = this.store;
    return thread && (thread.path[this.#function?.number] ?? { visits: {}, edges: [] });
  }

  #showPath() {
    if (!this.#drawing) return;
    const path = this.#path;
    const { surface, nodes } = this.canvas;
    markOnly(nodes, "dk-off-path", (node) => path && !path.visits[node.dataset.subject]);
    const links = isPressed(this.dominators) ? [] : surface.querySelectorAll(".dk-link");
    markOnly(links, "dk-on-path", (link) => path?.edges.includes(link.dataset.ends));
    const keys = Object.entries(KEYS).filter(([mark]) => surface.querySelector(`.${mark}`));
    this.key.replaceChildren(
      ...keys.map(([mark, [word, title]]) => element("span", { title }, element("i", { class: mark }), word)),
    );
    this.#offerHeat();
  }

  #offerHeat() {
    const chosen = this.heat.value;
    const kinds = new Set([LIVE, ...(this.#path ? [VISITS] : []), ...Object.keys(this.#drawing.heat), chosen || LIVE]);
    setChoices(this.heat, [["", "No heat"], ...[...kinds].map((kind) => [kind, `Heat: ${kind}`])]);
    this.heat.value = chosen;
    this.#shade();
  }

  /** Live values cost an analysis, and so are asked for only when they are chosen. */
  async #heatOf(kind) {
    if (kind === VISITS) return this.#path?.visits;
    if (kind !== LIVE) return this.#drawing.heat[kind];
    const { number } = this.#function;
    if (!this.#live.has(number)) this.#live.set(number, this.store.ask("live_values", { number }));
    return this.#live.get(number);
  }

  async #shade() {
    const [drawing, kind] = [this.#drawing, this.heat.value];
    if (!drawing) return;
    const counts = (await this.#heatOf(kind)) ?? {};
    if (drawing !== this.#drawing || kind !== this.heat.value) return;
    const nodes = markOnly(this.canvas.nodes, "dk-heated", (each) => kind && !each.matches(".dk-node-stub"));
    const most = Math.max(...nodes.map((node) => counts[node.dataset.subject] ?? 0), 0);
    for (const node of nodes) {
      node.style.setProperty("--dk-heat", `${(60 * (counts[node.dataset.subject] ?? 0)) / (most || 1)}%`);
    }
    const legend = kind && `The hottest block has ${most.toLocaleString("en")}.`;
    this.canvas.note.textContent = `${drawing.note || `${drawing.facts}.`} ${legend}`;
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
