// The strip that explains the selection and lists the instructions that go with it.

import { element, handleKey, scrollTo } from "./dom.js";

const KEY_HELP = [
  ["\u2191 \u2193", "line"],
  ["\u2190 \u2192", "value"],
  ["[ ]", "block"],
  ["Enter", "definition"],
  ["u U", "uses"],
  ["s S", "slices"],
  [", .", "step"],
  ["Backspace", "back"],
  ["/", "search"],
  ["n N", "matches"],
  ["t", "DXC text"],
  ["Esc", "clear"],
];

export class Inspector {
  constructor(store) {
    this.store = store;
    this.root = element("div", { class: "dk-inspector", role: "region", "aria-label": "Selection" });
    this.root.addEventListener("click", (event) => this.#go(event.target));
    this.root.addEventListener("keydown", (event) => handleKey(event, { Enter: () => this.#go(event.target) }));
  }

  update(marks) {
    if (!marks.inspector) return this.#showHelp();
    const before = this.root.querySelector(".dk-related");
    const [title, top] = [before?.textContent, before?.scrollTop];
    this.root.innerHTML = marks.inspector;
    const related = this.root.querySelector(".dk-related");
    if (related && related.textContent === title) related.scrollTop = top;
    const current = related?.querySelector(".dk-current");
    if (current) scrollTo(related, current);
  }

  #showHelp() {
    const keys = KEY_HELP.map(([key, action]) => element("span", {}, element("kbd", {}, key), ` ${action}`));
    const hint = element(
      "p",
      {},
      "Click an instruction, value, block, resource, field or finding: every view follows.",
    );
    const help = this.store.shader.views.includes("listing") && element("div", { class: "dk-facts" }, ...keys);
    this.root.replaceChildren(element("div", { class: "dk-details dk-muted" }, hint, help));
  }

  #go(target) {
    const { line, select, slice } = target.closest("[data-line], [data-select], [data-slice]")?.dataset ?? {};
    if (line) this.store.visit(Number(line));
    else if (select) this.store.jump(JSON.parse(select));
    else if (slice) this.store.ask("slice", { is_forward: slice === "forward" });
    else return;
    this.store.emit("reveal");
  }
}
