// The layout editor: HLSL with line numbers, beside a picture that follows the caret.

import { button, element, handleKey, hideFallback, keepKeys, markOnly, scrollTo } from "./dom.js";
import { onKernelLost } from "./kernel.js";

const INDENT = "    ";
const TYPING_PAUSE_MS = 120;
const KEEPING = "The notebook keeps this text when you save it, until this cell runs again.";
const NO_KERNEL = "The kernel was restarted or has stopped. Copy your text before you run this cell again.";

const wordsOf = (text) => text.match(/[\w$]+/g) ?? [];

class Editor {
  #timer = 0;
  // After Escape, Tab leaves the box as it does elsewhere.
  #takesTab = true;

  constructor(model) {
    this.model = model;
    const oninput = () => this.#onInput();
    const plain = { spellcheck: "false", autocomplete: "off", oninput, onblur: () => this.#send() };
    this.args = element("input", {
      ...plain,
      "aria-label": "Arguments",
      placeholder: "-Zpr -enable-16bit-types -D N=4",
    });
    this.text = element("textarea", { ...plain, "aria-label": "HLSL", wrap: "off" });
    this.numbers = element("div", { class: "dk-line-numbers", "aria-hidden": "true" });
    this.problem = element("div", { class: "dk-note dk-bad", role: "alert" });
    this.picture = element("div", { class: "dk-editor-picture", tabindex: 0 });
    this.status = element("span", { class: "dk-muted", role: "status" }, KEEPING);
    const copy = button("Copy as a cell", "Copy Python that opens the editor with this text", () =>
      navigator.clipboard?.writeText(model.get("_shown").cell),
    );
    const box = element("div", { class: "dk-editor-box" }, this.numbers, this.text);
    this.root = element(
      "div",
      { class: "dk dk-live dk-editor tex2jax_ignore mathjax_ignore" },
      element("div", { class: "dk-editor-inputs" }, this.args, box, this.problem),
      this.picture,
      element("div", { class: "dk-editor-foot" }, this.status, copy),
      hideFallback(model),
    );
    keepKeys(this.root);
    this.text.addEventListener("keydown", (event) => this.#onKey(event));
    this.text.addEventListener("scroll", () => (this.numbers.scrollTop = this.text.scrollTop));
    for (const name of ["keyup", "click"]) this.text.addEventListener(name, () => this.#followCaret());
    this.stopListening = onKernelLost(model, () => {
      this.status.replaceChildren(element("span", { class: "dk-badge dk-warn" }, "no kernel"), ` ${NO_KERNEL}`);
      copy.disabled = true;
    });
    this.showInputs();
    this.showResult();
  }

  /** What is still being typed is newer than what the model has. */
  showInputs = () => {
    if (this.#timer) return;
    if (this.text.value !== this.model.get("source")) this.text.value = this.model.get("source");
    if (this.args.value !== this.model.get("args")) this.args.value = this.model.get("args");
    this.#numberLines();
  };

  showResult = () => {
    const { picture = "", problem = "" } = this.model.get("_shown");
    const open = [...this.picture.querySelectorAll("details")].map((fold) => fold.open);
    this.picture.innerHTML = picture;
    this.picture.querySelectorAll("details").forEach((fold, position) => (fold.open = open[position] ?? true));
    this.picture.classList.toggle("dk-stale", Boolean(problem));
    this.problem.textContent = problem;
    this.#numberLines();
    if (this.text.matches(":focus")) this.#followCaret();
  };

  #onInput() {
    this.#numberLines();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#send(), TYPING_PAUSE_MS);
  }

  #send() {
    if (!this.#timer) return;
    clearTimeout(this.#timer);
    this.#timer = 0;
    this.model.set("source", this.text.value);
    this.model.set("args", this.args.value);
    this.model.save_changes();
  }

  #numberLines() {
    const { faultyLine } = this.model.get("_shown");
    const number = (_, line) =>
      element("div", { class: line + 1 === faultyLine ? "dk-faulty" : null }, String(line + 1));
    this.numbers.replaceChildren(...this.text.value.split("\n").map(number));
    this.numbers.scrollTop = this.text.scrollTop;
  }

  #onKey(event) {
    if (this.#takesTab) handleKey(event, { Tab: () => this.#indent(event.shiftKey) });
    if (event.key !== "Shift") this.#takesTab = event.key !== "Escape";
  }

  #indent(isOutward) {
    const { value, selectionStart, selectionEnd } = this.text;
    // `execCommand` is the one way to change the text that Undo takes back.
    const type = (text) => document.execCommand("insertText", false, text);
    if (!isOutward && !value.slice(selectionStart, selectionEnd).includes("\n")) {
      type(INDENT);
      return;
    }
    const start = value.slice(0, selectionStart).lastIndexOf("\n") + 1;
    const end = `${value}\n`.indexOf("\n", Math.max(selectionEnd - 1, selectionStart));
    const lines = value.slice(start, end);
    const moved = isOutward ? lines.replace(/^(?: {1,4}|\t)/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
    this.text.setSelectionRange(start, end);
    type(moved);
    const caret = Math.max(selectionStart + moved.length - lines.length, start);
    this.text.setSelectionRange(...(selectionStart === selectionEnd ? [caret, caret] : [start, start + moved.length]));
  }

  /** Mark the fields that the caret's line names, in the buffer that was named last if it has any. */
  #followCaret() {
    const { value, selectionStart } = this.text;
    const lines = value.slice(0, `${value}\n`.indexOf("\n", selectionStart)).split("\n");
    const [onLine, before] = [new Set(wordsOf(lines.at(-1))), wordsOf(lines.join("\n"))];
    const cells = [...this.picture.querySelectorAll("svg [data-field]")];
    const named = cells.filter((cell) =>
      wordsOf(cell.dataset.field.replace(/\[.*?\]/g, "")).some((word) => onLine.has(word)),
    );
    const recency = (cell) => before.lastIndexOf(cell.closest("[data-cbuffer]").dataset.cbuffer);
    const latest = Math.max(...named.map(recency));
    const [first] = markOnly(cells, "dk-selected", (cell) => named.includes(cell) && recency(cell) === latest);
    if (first) scrollTo(this.picture, first);
  }
}

export default {
  render({ model, el }) {
    const editor = new Editor(model);
    el.append(editor.root);
    model.on("change:source", editor.showInputs);
    model.on("change:args", editor.showInputs);
    model.on("change:_shown", editor.showResult);
    return editor.stopListening;
  },
};
