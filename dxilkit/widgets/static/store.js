// One explorer's state in the browser, and its line to the kernel. Python owns the selection: a view asks for a
// change with `select`, and every view then hears the new marks.

import { Kernel } from "./kernel.js";

const SUBJECT_PARTS = ["resource", "cbuffer", "buffer", "field", "source_file", "source_line", "hlsl_line"];
const HISTORY_LENGTH = 100;

export async function unpack(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

export class Store {
  #listeners = {};
  #isSelecting = false;
  #nextSelection = null;
  #history = [];
  #checked = [];
  #findings = new Map();
  #ahead = new Set();
  /** The lines of the listing that are not dimmed, or null if none is. */
  bright = null;

  constructor(model, shader) {
    this.model = model;
    this.shader = shader;
    this.kernel = new Kernel(model, (text) => this.emit("status", text));
    this.isCramped = false;
    this.mirrors = Object.entries({
      _marks: () => this.#isSelecting || this.emit("marks", this.marks),
      _spotlight: () => this.#onSpotlight(),
      _run_page: () => this.#onRun(),
      _thread_page: () => this.emit("step"),
      _step_page: () => this.#onStep(),
    });
    for (const [trait, listener] of this.mirrors) {
      model.on(`change:${trait}`, listener);
      listener();
    }
  }

  close() {
    this.kernel.close();
    for (const [trait, listener] of this.mirrors) this.model.off(`change:${trait}`, listener);
  }

  get marks() {
    return { selection: {}, related: [], resources: [], fields: [], source: [], ...this.model.get("_marks") };
  }

  /** The instructions that stay bright while the rest are dimmed, or null. */
  get spotlight() {
    return this.#unlessEmpty("_spotlight");
  }

  get run() {
    return this.#unlessEmpty("_run_page");
  }

  get thread() {
    return this.#unlessEmpty("_thread_page");
  }

  get step() {
    return this.#unlessEmpty("_step_page");
  }

  /** What the thread that is followed has at a line of the listing; undefined if it never comes there. */
  valueAt(line) {
    const text = this.step?.values[line];
    if (text === undefined) return undefined;
    return { text, isAhead: this.#ahead.has(line), isNonFinite: /\b(?:nan|inf)\b/i.test(text) };
  }

  /** Of validation or of the run. */
  findingAt(line) {
    return this.#findings.get(line);
  }

  setFindings(checked) {
    this.#checked = checked;
    // Errors come first, and must win a line that also has advice.
    const all = [...checked, ...(this.run?.findings ?? [])].reverse();
    this.#findings = new Map(all.map((finding) => [finding.line, finding]));
    this.emit("findings");
  }

  on(event, listener) {
    (this.#listeners[event] ??= []).push(listener);
  }

  emit(event, detail = undefined) {
    for (const listener of this.#listeners[event] ?? []) listener(detail);
  }

  ask(name, args = {}) {
    return this.kernel.send({ name, arguments: args });
  }

  /** One request is under way at a time, and only the latest waits for it: a held key builds no queue. */
  async select(selection) {
    this.#nextSelection = selection;
    if (this.#isSelecting) return;
    this.#isSelecting = true;
    while (this.#nextSelection) {
      const sent = this.#nextSelection;
      this.#nextSelection = null;
      await this.ask("select", sent);
    }
    this.#isSelecting = false;
    this.emit("marks", this.marks);
  }

  /** Select, in a way that `goBack` undoes. */
  jump(selection) {
    const { selection: current, function: number } = this.marks;
    const previous = "function" in current ? { ...current, function: number } : current;
    const isRepeated = JSON.stringify(previous) === JSON.stringify(this.#history.at(-1));
    if (!isRepeated) this.#history = [...this.#history.slice(-HISTORY_LENGTH), previous];
    return this.select(selection);
  }

  goBack() {
    if (this.#history.length) this.select(this.#history.pop());
  }

  /** Move to a line and keep the subject, so that its other instructions stay marked. */
  visit(line) {
    const { selection, token } = this.marks;
    const subject = SUBJECT_PARTS.filter((part) => part in selection).map((part) => [part, selection[part]]);
    this.jump({ ...(subject.length ? Object.fromEntries(subject) : { value: token }), line: line + 1 });
  }

  /** The function that is selected, or else the entry point. */
  get function() {
    const number = this.marks.function ?? this.shader.entry;
    return this.shader.functions?.find((each) => each.number === number);
  }

  #unlessEmpty(trait) {
    const value = this.model.get(trait);
    return Object.keys(value).length ? value : null;
  }

  #onSpotlight() {
    this.bright = this.spotlight && new Set(this.spotlight.lines);
    this.emit("spotlight");
  }

  #onRun() {
    this.setFindings(this.#checked);
    this.emit("run");
  }

  #onStep() {
    this.#ahead = new Set(this.step?.ahead);
    this.emit("step");
  }
}
