// A run's pictures and findings. A click on either picks a thread.

import { button, element, handleKey } from "./dom.js";
import { PagePane } from "./pages.js";

export class RunPane extends PagePane {
  constructor(store) {
    super(store, "run", {
      "[data-run-finding]": (finding) => store.ask("pick_run_finding", { number: Number(finding.dataset.runFinding) }),
    });
    this.thread = element("input", { placeholder: "Thread: n or x, y", "aria-label": "Thread to follow" });
    const pick = () => store.ask("pick_thread", { text: this.thread.value });
    this.thread.addEventListener("keydown", (event) => handleKey(event, { Enter: pick }));
    this.hint = element("span", { class: "dk-muted" });
    this.addTools(this.thread, button("Follow", "Show this thread's values, and step through it", pick), this.hint);
    this.page.addEventListener("click", (event) => this.#pickPixel(event));
    store.on("run", () => this.#show());
    store.on("step", () => this.#markThread());
    this.#show();
  }

  update() {}

  #show() {
    const { run } = this.store;
    this.root.firstChild.hidden = !run;
    if (!run) return this.#offerRun();
    this.fill(run.html);
    this.hint.textContent = this.page.querySelector("[data-picture]") ? "or click a pixel" : "";
    this.#markThread();
  }

  #offerRun() {
    const start = button("Run on made-up inputs", "shader.run()", async () => {
      [start.disabled, start.textContent] = [true, "Running\u2026"];
      await this.store.ask("start_run");
      if (!this.store.run) this.#offerRun();
    });
    const own = ["For inputs of your own, set ", element("code", {}, "explorer.run = shader.run(...)"), "."];
    this.page.replaceChildren(element("p", {}, start), element("p", { class: "dk-muted" }, ...own));
  }

  #pickPixel(event) {
    if (!event.target.matches("[data-picture] img")) return;
    const { picture, width, height } = event.target.closest("[data-picture]").dataset;
    const box = event.target.getBoundingClientRect();
    const cell = (offset, size, cells) => Math.max(Math.min(Math.floor((offset / size) * cells), cells - 1), 0);
    const x = cell(event.clientX - box.left, box.width, Number(width));
    const y = cell(event.clientY - box.top, box.height, Number(height));
    this.store.ask("pick_pixel", { picture: Number(picture), x, y });
  }

  #markThread() {
    const { thread } = this.store;
    if (!this.thread.matches(":focus")) this.thread.value = thread?.place ?? "";
    for (const old of this.page.querySelectorAll(".dk-pixel")) old.remove();
    for (const [picture, x, y] of thread?.pixels ?? []) {
      const frame = this.page.querySelector(`[data-picture="${picture}"]`);
      const image = frame?.querySelector("img");
      if (!image) continue;
      const left = ((x + 0.5) / frame.dataset.width) * image.getAttribute("width");
      const top = ((y + 0.5) / frame.dataset.height) * image.getAttribute("height");
      frame.append(element("i", { class: "dk-pixel", style: `left:${left}px;top:${top}px` }));
    }
  }
}
