// The explorer's window: a title bar, tabs, the listing beside the view in front, and the inspector.

import { BitstreamPane } from "./bitstream.js";
import { CfgPane } from "./cfg.js";
import { button, dropdown, element, handleKey, hideFallback, isPressed, keepKeys, setPressed, toggle } from "./dom.js";
import { FunctionsPane } from "./functions.js";
import { HlslPane } from "./hlsl.js";
import { Inspector } from "./inspector.js";
import { KERNEL_PATIENCE_MS } from "./kernel.js";
import { ListingPane } from "./listing.js";
import { BuffersPane, LoopsPane, StaticPane } from "./pages.js";
import { RunPane } from "./run.js";
import { SourcePane } from "./source.js";
import { StepBar } from "./steps.js";
import { Store, unpack } from "./store.js";
import { Tabs } from "./tabs.js";
import { ValidationPane } from "./validation.js";

const PANES = {
  listing: ListingPane,
  cfg: CfgPane,
  source: SourcePane,
  hlsl: HlslPane,
  loops: LoopsPane,
  run: RunPane,
  functions: FunctionsPane,
  cbuffers: BuffersPane,
  buffers: BuffersPane,
  validation: ValidationPane,
  bitstream: BitstreamPane,
};
// These have the listing beside them at first, unless the window is narrower than this.
const BESIDE_LISTING = ["cfg", "source", "hlsl", "loops", "run"];
const NARROW_PIXELS = 620;
// A longer listing is validated only when that tab is opened.
const MOST_LINES_TO_VALIDATE = 5000;

class ExplorerWindow {
  #panes = new Map();
  // Where the user has said whether the listing stands beside a view.
  #besideListing = new Map();
  #isNarrow = false;
  // The listing's part of the width beside each view, in per cent.
  #shares = { cfg: 57, source: 50, hlsl: 38, loops: 45, run: 60 };
  #visible = [];

  constructor(store) {
    this.store = store;
    this.views = store.shader.views;
    this.hasListing = this.views.includes("listing");
    this.inspector = new Inspector(store);
    this.status = element("div", { class: "dk-state", role: "status" });
    this.spotlight = element("div", { class: "dk-tools dk-remark dk-spotlight" });
    this.steps = new StepBar(store);
    this.tabs = new Tabs(store.shader, (name) => this.#open(name));
    this.divider = element("div", { class: "dk-divider", onpointerdown: (event) => this.#dragDivider(event) });
    this.body = element("div", { class: "dk-panes" }, this.divider, this.status);
    const tabs = this.views.length > 1 && this.tabs.root;
    const strips = [this.#titleBar(), tabs, this.spotlight, this.body, this.steps.root, this.inspector.root];
    this.root = element("div", { class: "dk dk-live dk-window tex2jax_ignore mathjax_ignore" }, ...strips);
    keepKeys(this.root);
    this.root.addEventListener("keydown", (event) => this.#onKey(event));
    store.on("marks", () => this.#update());
    store.on("reveal", () => this.#revealListing());
    store.on("status", (text) => (this.status.textContent = text));
    store.on("spotlight", () => this.#showSpotlight());
    this.#showSpotlight();
    store.on("validated", () => this.#loadFindings());
    new ResizeObserver(() => this.#onResize()).observe(this.root);
    this.#hideFallbackIfLive();
    this.arrange();
    if (store.shader.lines?.length <= MOST_LINES_TO_VALIDATE) this.#loadFindings();
  }

  get #tab() {
    return this.store.model.get("tab");
  }

  arrange = () => {
    const tab = this.#tab;
    const wantsListing = this.#besideListing.get(tab) ?? (!this.#isNarrow && BESIDE_LISTING.includes(tab));
    const isBeside = this.hasListing && tab !== "listing" && wantsListing;
    this.store.isCramped = isBeside || this.#isNarrow;
    this.#visible = (isBeside ? ["listing", tab] : [tab]).map((name) => this.#pane(name));
    for (const pane of this.#panes.values()) pane.root.hidden = !this.#visible.includes(pane);
    this.tabs.show(tab);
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
    if (!(await this.store.ask("ping"))) return;
    clearTimeout(timer);
    this.root.append(style);
  }

  #onResize() {
    const width = this.root.clientWidth;
    const isNarrow = width < NARROW_PIXELS;
    if (!width || isNarrow === this.#isNarrow) return;
    this.root.classList.toggle("dk-narrow", (this.#isNarrow = isNarrow));
    this.arrange();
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
      this.#besideListing.set(this.#tab, isPressed(this.split));
      this.arrange();
    });
    return element(
      "div",
      { class: "dk-tools dk-title-bar" },
      button("\u2190", "Back to the previous selection (Backspace)", () => this.store.goBack()),
      element("b", { title }, title),
      profile && element("span", { class: "dk-badge dk-info" }, profile),
      functions.length > 0 && this.picker,
      element("span", { class: "dk-gap" }),
      this.hasListing && this.views.length > 1 && this.split,
    );
  }

  #showSpotlight() {
    const title = this.store.spotlight?.title;
    const clear = button("Show all", "Dim nothing (Esc)", () => this.store.ask("undim"));
    const keys = element("span", { class: "dk-muted dk-gap" }, "Keys ( and ) step.");
    this.spotlight.replaceChildren(...(title ? [element("b", {}, title), keys, clear] : []));
  }

  #open(name) {
    this.store.model.set("tab", name);
    this.store.model.save_changes();
  }

  #revealListing() {
    if (!this.hasListing || this.#visible.includes(this.#panes.get("listing"))) return;
    this.#besideListing.set(this.#tab, true);
    this.arrange();
  }

  async #loadFindings() {
    if (this.hasAskedForFindings) return;
    this.hasAskedForFindings = true;
    const findings = (await this.store.ask("findings")) ?? [];
    if (!findings.length) return;
    const errors = findings.filter((finding) => finding.severity === "error").length;
    this.tabs.addBadge("validation", String(errors || findings.length), errors ? "bad" : "warn");
    this.store.setFindings(findings);
  }

  #onKey(event) {
    if (event.target.matches("input:not([type=range]), select")) return;
    const search = () => {
      const own = this.#visible.find((pane) => pane.search && pane.root.contains(event.target));
      if (!own) this.#revealListing();
      (own ?? this.#visible.find((pane) => pane.search))?.search.focus();
    };
    const slice = (isForward) => this.hasListing && this.store.ask("slice", { is_forward: isForward });
    const back = () => this.store.goBack();
    handleKey(event, {
      "/": search,
      "Ctrl+f": search,
      Backspace: back,
      "Alt+ArrowLeft": back,
      ",": () => this.steps.move(-1),
      ".": () => this.steps.move(1),
      s: () => slice(false),
      S: () => slice(true),
      Escape: () => (this.store.spotlight ? this.store.ask("undim") : this.store.jump({})),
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
