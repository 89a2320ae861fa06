// The bar that steps through one thread of a run, whichever view is in front.

import { button, element } from "./dom.js";

export class StepBar {
  #isAsking = false;
  #wanted = null;

  constructor(store) {
    this.store = store;
    this.title = element("b");
    this.slider = element("input", {
      type: "range",
      min: 0,
      "aria-label": "Step",
      oninput: () => this.#goTo(Number(this.slider.value)),
    });
    this.tally = element("span", { class: "dk-muted" });
    this.lastTime = button("\u21c8", "The last time that this instruction ran", () => this.#goTo(store.step.lastTime));
    this.nextTime = button("\u21ca", "The next time that this instruction runs", () => this.#goTo(store.step.nextTime));
    this.values = element("div", { class: "dk-step-values" });
    const tools = element(
      "div",
      { class: "dk-tools" },
      this.title,
      button("\u2190", "Step back (,)", () => this.move(-1)),
      button("\u2192", "Step forwards (.)", () => this.move(1)),
      this.lastTime,
      this.nextTime,
      this.slider,
      this.tally,
      button("\u00d7", "Stop following this thread", () => store.ask("pick_thread", { text: "" })),
    );
    this.root = element("div", { class: "dk-steps", role: "group", "aria-label": "Thread" }, tools, this.values);
    for (const event of ["step", "marks"]) store.on(event, () => this.#show());
    this.#show();
  }

  move(by) {
    const { step, thread } = this.store;
    if (step && thread) this.#goTo(Math.max(Math.min((this.#wanted ?? step.step) + by, thread.count - 1), 0));
  }

  /** One request is under way at a time, so a held key or a drag builds no queue. */
  async #goTo(step) {
    this.#wanted = step;
    if (this.#isAsking) return;
    this.#isAsking = true;
    for (let sent = null; sent !== this.#wanted;) await this.store.ask("step", { step: (sent = this.#wanted) });
    [this.#isAsking, this.#wanted] = [false, null];
  }

  #show() {
    const { step, thread } = this.store;
    // Between two threads there is briefly no step, and hiding the bar then would shift the views.
    this.root.hidden = !thread;
    if (!step || !thread) return;
    this.title.textContent = thread.title;
    this.slider.max = thread.count - 1;
    this.slider.value = this.#wanted ?? step.step;
    this.tally.textContent = `step ${step.step.toLocaleString("en")} of ${(thread.count - 1).toLocaleString("en")}`;
    this.lastTime.disabled = step.lastTime === null;
    this.nextTime.disabled = step.nextTime === null;
    const { selection, line } = this.store.marks;
    const isNeverRun = selection.instruction !== undefined && !this.store.valueAt(line);
    this.values.innerHTML = isNeverRun ? "This thread does not run the selected line." : step.html;
    this.values.title = this.values.textContent;
  }
}
