// The bitstream tree. Blocks load a page at a time, and a record opens to show its bits.

import { element } from "./dom.js";
import { PagePane } from "./pages.js";

export class BitstreamPane extends PagePane {
  constructor(store) {
    super(store, "bitstream", {
      "[data-page]": (more) => this.#loadPage(more),
      "[data-bit]": (record) => this.#openRecord(record),
    });
    this.page.addEventListener("toggle", (event) => this.#onToggle(event.target), true);
    this.loaded = this.load("bitstream", { bit: store.marks.bit ?? null });
  }

  async update() {
    await this.loaded;
    const { bit: wanted, selection } = this.store.marks;
    // A finding's bit may lie inside a record, or in the header of a block.
    const isLoose = Number.isInteger(wanted) && selection.instruction === undefined;
    const bit = isLoose ? await this.store.ask("bitstream_start", { bit: wanted }) : wanted;
    const isInSight = this.page.querySelector(`details[open] > div > [data-bit="${bit}"]`);
    if (Number.isInteger(bit) && !isInSight) await (this.loaded = this.load("bitstream", { bit }));
    if (wanted !== this.store.marks.bit) return;
    this.highlight(".dk-record", (entry) => Number(entry.dataset.bit ?? entry.dataset.block) === bit);
  }

  #onToggle(block) {
    const more = block.querySelector(":scope > div > [data-page]:only-child");
    if (block.open && more) this.#loadPage(more);
  }

  async #loadPage(more) {
    if (more.disabled) return;
    more.disabled = true;
    const [block, start, stop] = more.dataset.page.split(",").map(Number);
    const html = await this.store.ask("bitstream_page", { block, start, stop });
    more.replaceWith(...element("div", { html }).childNodes);
  }

  async #openRecord(record) {
    const wasOpen = this.bits && record.nextSibling === this.bits;
    this.bits?.remove();
    const answer = wasOpen ? null : await this.store.ask("bitstream_record", { bit: Number(record.dataset.bit) });
    if (!answer) return;
    this.bits?.remove();
    record.after((this.bits = element("div", { class: "dk-record-bits", html: answer.html })));
    if (answer.line !== null) this.store.jump({ line: answer.line + 1 });
  }
}
