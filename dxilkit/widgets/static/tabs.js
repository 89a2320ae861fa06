// The explorer's tabs. They wrap a group at a time.

import { element, handleKey } from "./dom.js";

const ACRONYMS = ["cfg", "hlsl"];

const tabLabel = (name) => (ACRONYMS.includes(name) ? name.toUpperCase() : name[0].toUpperCase() + name.slice(1));

export class Tabs {
  #buttons = new Map();
  #current = "";

  /** `open(name)` is to bring that view to the front. */
  constructor({ views, viewGroups }, open) {
    const groups = [];
    for (const [position, name] of views.entries()) {
      const isWithLast = viewGroups.some((group) => group.includes(name) && group.includes(views[position - 1]));
      if (!isWithLast) groups.push(element("div", { role: "none" }));
      this.#buttons.set(name, element("button", { role: "tab", onclick: () => open(name) }, tabLabel(name)));
      groups.at(-1).append(this.#buttons.get(name));
    }
    const step = (by) => {
      const name = views.at((views.indexOf(this.#current) + by) % views.length);
      open(name);
      this.#buttons.get(name).focus();
    };
    const onkeydown = (event) => handleKey(event, { ArrowRight: () => step(1), ArrowLeft: () => step(-1) });
    this.root = element("div", { class: "dk-tabs", role: "tablist", onkeydown }, ...groups);
  }

  show(current) {
    this.#current = current;
    for (const [name, tab] of this.#buttons) {
      tab.setAttribute("aria-selected", name === current);
      tab.tabIndex = name === current ? 0 : -1;
    }
  }

  addBadge(name, text, tone) {
    this.#buttons.get(name)?.append(element("span", { class: `dk-badge dk-${tone}` }, text));
  }
}
