// One explorer's state in the browser, and its line to the kernel. Python owns the selection: a view asks for a
// change with `select`, and every view then hears the new marks.

const SUBJECT_PARTS = ["resource", "cbuffer", "field", "source_file", "source_line"];
export const KERNEL_PATIENCE_MS = 3000;
const HISTORY_LENGTH = 100;

export async function unpack(bytes) {
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

export class Store {
  #listeners = {};
  #waiting = new Map();
  #prefix = Math.random().toString(36).slice(2);
  #requests = 0;
  #isSelecting = false;
  #nextSelection = null;
  #history = [];

  constructor(model, shader) {
    this.model = model;
    this.shader = shader;
    model.on("msg:custom", this.#onReply);
    model.on("change:_marks", this.#onMarks);
  }

  close() {
    this.model.off("msg:custom", this.#onReply);
    this.model.off("change:_marks", this.#onMarks);
  }

  get marks() {
    return { selection: {}, related: [], resources: [], fields: [], ...this.model.get("_marks") };
  }

  on(event, listener) {
    (this.#listeners[event] ??= []).push(listener);
  }

  emit(event, detail) {
    for (const listener of this.#listeners[event] ?? []) listener(detail);
  }

  /** Resolves to the kernel's answer, or to undefined after reporting its error. */
  ask(name, args = {}) {
    const id = `${this.#prefix}${this.#requests++}`;
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.emit("status", "Waiting for the kernel\u2026"), KERNEL_PATIENCE_MS);
      this.#waiting.set(id, { resolve, timer });
      this.model.send({ id, name, arguments: args });
    });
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
    this.#history = [...this.#history.slice(-HISTORY_LENGTH), previous];
    this.select(selection);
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

  #onMarks = () => {
    if (!this.#isSelecting) this.emit("marks", this.marks);
  };

  #onReply = ({ id, answer, error }) => {
    const request = this.#waiting.get(id);
    if (!request) return;
    this.#waiting.delete(id);
    clearTimeout(request.timer);
    this.emit("status", error ?? "");
    request.resolve(answer);
  };
}
