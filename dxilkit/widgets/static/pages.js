// The views that are the static ones, made clickable.

import { dropdown, element, handleKey, markOnly, scrollTo, setChoices } from "./dom.js";

/** A scrolling page of the kernel's HTML. `links` maps a selector to what a click or Enter on it does. */
export class PagePane {
  constructor(store, name, links = {}) {
    this.store = store;
    this.links = links;
    this.page = element(
      "div",
      { class: "dk-page-body", tabindex: 0 },
      element("span", { class: "dk-muted" }, "Loading\u2026"),
    );
    this.root = element("div", { class: "dk-pane", "data-pane": name }, this.page);
    this.page.addEventListener("click", (event) => getSelection().isCollapsed && this.#activate(event.target));
    this.page.addEventListener("keydown", (event) => {
      if (Object.keys(links).some((selector) => event.target.matches(selector))) {
        handleKey(event, { Enter: () => this.#activate(event.target) });
      }
    });
  }

  addTools(...tools) {
    this.root.prepend(element("div", { class: "dk-tools" }, ...tools));
  }

  async load(request, args = {}) {
    this.fill(await this.store.ask(request, args));
  }

  fill(html = "") {
    this.page.innerHTML = html;
    for (const selector of Object.keys(this.links)) {
      for (const link of this.page.querySelectorAll(selector)) link.setAttribute("tabindex", 0);
    }
  }

  /** Highlight the elements that pass the test, and bring one of them into sight if none is. */
  highlight(selector, isSelected) {
    const marked = markOnly(this.page.querySelectorAll(selector), "dk-selected", isSelected);
    if (marked.length && !marked.includes(this.activated)) scrollTo(this.page, marked[0]);
  }

  #activate(target) {
    for (const [selector, action] of Object.entries(this.links)) {
      this.activated = target.closest(selector);
      if (this.activated) return action(this.activated);
    }
  }
}

/** Overview, resources, signatures and container: a resource in any of them can be selected. */
export class StaticPane extends PagePane {
  constructor(store, name) {
    super(store, name, { "[data-resource]": (row) => store.jump({ resource: Number(row.dataset.resource) }) });
    this.loaded = this.load(name === "resources" ? "resources.table" : name);
  }

  async update() {
    await this.loaded;
    const { resources } = this.store.marks;
    this.highlight("[data-resource]", (row) => resources.includes(Number(row.dataset.resource)));
  }
}

/** A loop leads to its header, and the one around the selection is marked. */
export class LoopsPane extends PagePane {
  constructor(store) {
    super(store, "loops", { "[data-select]": (row) => store.jump(JSON.parse(row.dataset.select)) });
    this.loaded = this.load("loops");
  }

  async update() {
    await this.loaded;
    const { marks } = this.store;
    this.highlight("[data-select]", (row) => {
      const header = JSON.parse(row.dataset.select);
      return header.function === marks.function && header.block === marks.loop;
    });
  }
}

/** The cbuffers, or the structured buffers and payloads: one at a time. */
export class BuffersPane extends PagePane {
  #names = [];
  #name = null;

  constructor(store, view) {
    const part = view === "cbuffers" ? "cbuffer" : "buffer";
    super(store, view, { "[data-field]": (cell) => store.jump({ [part]: this.#name, field: cell.dataset.field }) });
    this.view = view;
    const choose = (number) => this.#open(Number(number)).then(() => this.#markFields());
    this.picker = dropdown(view === "cbuffers" ? "Cbuffer" : "Buffer", [], choose);
    this.loaded = this.#loadNames();
  }

  async update() {
    await this.loaded;
    const number = this.#names.indexOf(this.#fields[0]?.name);
    if (number >= 0 && this.#names[number] !== this.#name) await this.#open(number);
    this.#markFields();
  }

  get #fields() {
    return this.store.marks.fields.filter(({ view }) => view === this.view);
  }

  async #loadNames() {
    this.#names = (await this.store.ask("resources.buffer_names", { view: this.view })) ?? [];
    setChoices(this.picker, this.#names.entries());
    if (this.#names.length > 1) this.addTools(this.picker);
    if (this.#names.length) await this.#open(0);
    else this.page.replaceChildren();
  }

  async #open(number) {
    [this.#name, this.picker.value] = [this.#names[number], number];
    await this.load("resources.buffer", { view: this.view, number });
  }

  #markFields() {
    const paths = new Set(this.#fields.filter(({ name }) => name === this.#name).map(({ path }) => path));
    this.highlight("[data-field]", (cell) => paths.has(cell.dataset.field));
  }
}
