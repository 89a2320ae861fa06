// The explorer's window: a title bar, tabs, the listing beside the view in front, and the inspector.

import { BitstreamPane } from "./bitstream.js";
import { CfgPane } from "./cfg.js";
import { button, dropdown, element, handleKey, hideFallback, isPressed, keepKeys, setPressed, toggle } from "./dom.js";
import { FunctionsPane } from "./functions.js";
import { Inspector } from "./inspector.js";
import { ListingPane } from "./listing.js";
import { CbuffersPane, StaticPane } from "./pages.js";
import { SourcePane } from "./source.js";
import { KERNEL_PATIENCE_MS, Store, unpack } from "./store.js";
import { ValidationPane } from "./validation.js";

const PANES = {
  listing: ListingPane,
  cfg: CfgPane,
  source: SourcePane,
  functions: FunctionsPane,
  cbuffers: CbuffersPane,
  validation: ValidationPane,
  bitstream: BitstreamPane,
};
// A longer listing is validated only when that tab is opened.
const MOST_LINES_TO_VALIDATE = 5000;

const tabLabel = (name) => (name === "cfg" ? "CFG" : name[0].toUpperCase() + name.slice(1));

class ExplorerWindow {
  #panes = new Map();
  #besideListing = new Set(["cfg", "source"]);
  // The listing's part of the width beside each view, in per cent.
  #shares = { cfg: 57, source: 50 };
  #visible = [];

  constructor(store) {
    this.store = store;
    this.views = store.shader.views;
    this.hasListing = this.views.includes("listing");
    this.inspector = new Inspector(store);
    this.status = element("span", { class: "dk-state", role: "status" });
    this.divider = element("div", { class: "dk-divider", onpointerdown: (event) => this.#dragDivider(event) });
    this.body = element("div", { class: "dk-panes" }, this.divider);
    const strips = [this.#titleBar(), this.views.length > 1 && this.#tabBar(), this.body, this.inspector.root];
    this.root = element("div", { class: "dk dk-live dk-window tex2jax_ignore mathjax_ignore" }, ...strips);
    keepKeys(this.root);
    this.root.addEventListener("keydown", (event) => this.#onKey(event));
    store.on("marks", () => this.#update());
    store.on("reveal", () => this.#revealListing());
    store.on("status", (text) => (this.status.textContent = this.status.title = text));
    store.on("validated", () => this.#loadFindings());
    this.#hideFallbackIfLive();
    this.arrange();
    if (store.shader.lines?.length <= MOST_LINES_TO_VALIDATE) this.#loadFindings();
  }

  get #tab() {
    return this.store.model.get("tab");
  }

  arrange = () => {
    const tab = this.#tab;
    const isBeside = this.hasListing && tab !== "listing" && this.#besideListing.has(tab);
    this.store.isBesideListing = isBeside;
    this.#visible = (isBeside ? ["listing", tab] : [tab]).map((name) => this.#pane(name));
    for (const pane of this.#panes.values()) pane.root.hidden = !this.#visible.includes(pane);
    for (const [name, each] of this.tabs ?? []) {
      each.setAttribute("aria-selected", name === tab);
      each.tabIndex = name === tab ? 0 : -1;
    }
    this.body.classList.toggle("dk-split", isBeside);
    this.#share(this.#shares[tab] ?? 42);
    this.split.disabled = tab === "listing";
    setPressed(this.split, isBeside);
    this.root.style.height = `${this.store.model.get("height")}px`;
    this.#update();
  };

  /** A page can bring a widget back from its saved state with no kernel behind it, and then needs the static form. */
  async #hideFallbackIfLive() {
    const style = hideFallback(this.store.model);
    this.root.append(style);
    const timer = setTimeout(() => style.remove(), KERNEL_PATIENCE_MS);
    await this.store.ask("ping");
    clearTimeout(timer);
    this.root.append(style);
  }

  #pane(name) {
    if (!this.#panes.has(name)) {
      const pane = new (PANES[name] ?? StaticPane)(this.store, name);
      this.#panes.set(name, pane);
      this.body[name === "listing" ? "prepend" : "append"](pane.root);
    }
    return this.#panes.get(name);
  }

  #update() {
    const marks = this.store.marks;
    for (const view of [...this.#visible, this.inspector]) view.update(marks);
    this.picker.value = this.store.function?.number ?? "";
  }

  #titleBar() {
    const { title, profile, functions = [] } = this.store.shader;
    const choices = functions.map(({ number, name, stage }) => [number, stage ? `${name} (${stage})` : name]);
    this.picker = dropdown("Function", choices, (number) => this.store.jump({ function: Number(number) }));
    this.split = toggle("Listing beside", "Show the listing beside this view", false, () => {
      this.#besideListing[isPressed(this.split) ? "add" : "delete"](this.#tab);
      this.arrange();
    });
    return element(
      "div",
      { class: "dk-tools dk-title-bar" },
      button("\u2190", "Back to the previous selection (Backspace)", () => this.store.goBack()),
      element("b", { title }, title),
      profile && element("span", { class: "dk-badge dk-info" }, profile),
      functions.length > 0 && this.picker,
      this.status,
      this.hasListing && this.views.length > 1 && this.split,
    );
  }

  #tabBar() {
    const tab = (name) => element("button", { role: "tab", onclick: () => this.#open(name) }, tabLabel(name));
    this.tabs = new Map(this.views.map((name) => [name, tab(name)]));
    const step = (by) => {
      this.#open(this.views.at((this.views.indexOf(this.#tab) + by) % this.views.length));
      this.tabs.get(this.#tab).focus();
    };
    const onkeydown = (event) => handleKey(event, { ArrowRight: () => step(1), ArrowLeft: () => step(-1) });
    return element("div", { class: "dk-tabs", role: "tablist", onkeydown }, ...this.tabs.values());
  }

  #open(name) {
    this.store.model.set("tab", name);
    this.store.model.save_changes();
  }

  #revealListing() {
    if (!this.hasListing || this.#visible.includes(this.#panes.get("listing"))) return;
    this.#besideListing.add(this.#tab);
    this.arrange();
  }

  async #loadFindings() {
    if (this.hasAskedForFindings) return;
    this.hasAskedForFindings = true;
    const findings = (this.store.findings = await this.store.ask("findings"));
    if (!findings?.length) return;
    const errors = findings.filter((finding) => finding.severity === "error").length;
    const badge = element(
      "span",
      { class: `dk-badge dk-${errors ? "bad" : "warn"}` },
      String(errors || findings.length),
    );
    this.tabs?.get("validation")?.append(badge);
    this.store.emit("findings");
  }

  #onKey(event) {
    if (event.target.matches("input, select")) return;
    const search = () => {
      this.#revealListing();
      this.#panes.get("listing")?.focusSearch();
    };
    const back = () => this.store.goBack();
    handleKey(event, {
      "/": search,
      "Ctrl+f": search,
      Backspace: back,
      "Alt+ArrowLeft": back,
      Escape: () => this.store.jump({}),
    });
  }

  #share(percent) {
    this.#shares[this.#tab] = percent;
    this.body.style.setProperty("--dk-share", `${percent}%`);
  }

  #dragDivider(press) {
    press.preventDefault();
    this.divider.setPointerCapture(press.pointerId);
    this.divider.onpointermove = (event) => {
      const { left, width } = this.body.getBoundingClientRect();
      this.#share(Math.min(Math.max((100 * (event.clientX - left)) / width, 15), 85));
    };
    this.divider.onlostpointercapture = () => (this.divider.onpointermove = null);
  }
}

export default {
  async render({ model, el }) {
    const store = new Store(model, await unpack(model.get("_document")));
    const view = new ExplorerWindow(store);
    el.append(view.root);
    for (const name of ["tab", "height"]) model.on(`change:${name}`, view.arrange);
    return () => {
      for (const name of ["tab", "height"]) model.off(`change:${name}`, view.arrange);
      store.close();
    };
  },
};
