// The validation report, with filters. A finding leads to its instruction.

import { counted, dropdown, element, searchBox, setChoices } from "./dom.js";
import { PagePane } from "./pages.js";

const RULE_STATUSES = ["failed", "passed", "not applicable", "not checked"];

export class ValidationPane extends PagePane {
  #openedByFilter = [];

  constructor(store) {
    super(store, "validation", {
      "[data-finding]": (finding) => {
        store.jump({ finding: Number(finding.dataset.finding) });
        if (finding.dataset.function) store.emit("reveal");
      },
    });
    const filter = () => this.#filter();
    this.status = dropdown("Status", [["", "Any status"], ...RULE_STATUSES.map((each) => [each, each])], filter);
    this.category = dropdown("Category", [["", "Any category"]], filter);
    this.text = searchBox("Filter rules", filter);
    this.tally = element("span", { class: "dk-muted", "aria-live": "polite" });
    this.addTools(this.status, this.category, this.text, this.tally);
    this.loaded = this.#loadReport();
  }

  async update() {
    await this.loaded;
    const { finding } = this.store.marks.selection;
    const selected = this.page.querySelector(`[data-finding="${finding}"]`);
    if (selected) this.#openAround(selected);
    this.highlight("[data-finding]", (each) => each === selected);
  }

  get #rules() {
    return [...this.page.querySelectorAll("[data-rule]")];
  }

  async #loadReport() {
    await this.load("validation");
    const categories = new Set(this.#rules.map((rule) => rule.dataset.category));
    setChoices(this.category, [["", "Any category"], ...[...categories].sort().map((each) => [each, each])]);
    this.#filter();
    this.store.emit("validated");
  }

  /** Open the folds around an element, and give those that were shut. */
  #openAround(inner) {
    const opened = [];
    for (
      let fold = inner.closest("details");
      fold && this.page.contains(fold);
      fold = fold.parentNode.closest("details")
    ) {
      if (!fold.open) opened.push(fold);
      fold.open = true;
    }
    return opened;
  }

  #filter() {
    const [status, category, text] = [this.status.value, this.category.value, this.text.value.toLowerCase()];
    const isFiltered = Boolean(status || category || text);
    for (const fold of this.#openedByFilter) fold.open = false;
    for (const rule of this.#rules) {
      const isOther = (status && rule.dataset.status !== status) || (category && rule.dataset.category !== category);
      rule.hidden = isOther || !rule.textContent.toLowerCase().includes(text);
    }
    const shown = this.#rules.filter((rule) => !rule.hidden);
    for (const group of this.page.querySelectorAll("details:has([data-rule])")) {
      group.hidden = !group.querySelector("[data-rule]:not([hidden])");
    }
    this.#openedByFilter = isFiltered ? shown.flatMap((rule) => this.#openAround(rule)) : [];
    this.tally.textContent = isFiltered ? counted(shown.length, "rule") : "";
  }
}
