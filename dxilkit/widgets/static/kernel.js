// Requests to the kernel, and what to say when it does not answer.

export const KERNEL_PATIENCE_MS = 3000;
const WAITING = "Waiting for the kernel\u2026 If it was restarted, run this cell again.";
const LOST = "The kernel was restarted or has stopped. Run this cell again.";

/** Call `listener` when the kernel ends, where the front end tells of that. Gives a function that stops listening. */
export function onKernelLost(model, listener) {
  const statusChanged = model.widget_manager?.kernel?.statusChanged;
  const check = (_kernel, status) => ["restarting", "autorestarting", "dead"].includes(status) && listener();
  statusChanged?.connect?.(check);
  return () => statusChanged?.disconnect?.(check);
}

export class Kernel {
  #waiting = new Map();
  #prefix = Math.random().toString(36).slice(2);
  #requests = 0;
  #isLost = false;

  /** `onStatus(text, isWait)` hears of each error and long wait, and gets "" when all is well. */
  constructor(model, onStatus) {
    this.model = model;
    this.onStatus = onStatus;
    model.on("msg:custom", this.#onReply);
    this.stopListening = onKernelLost(model, () => this.#giveUp());
  }

  close() {
    this.stopListening();
    this.model.off("msg:custom", this.#onReply);
  }

  /** Resolves to the kernel's answer, or to undefined after reporting why there is none. */
  async send(message, buffers = []) {
    if (this.#isLost) return undefined;
    const id = `${this.#prefix}${this.#requests++}`;
    return new Promise((resolve) => {
      const timer = setTimeout(() => this.onStatus(WAITING, true), KERNEL_PATIENCE_MS);
      this.#waiting.set(id, { resolve, timer });
      this.model.send({ id, ...message }, undefined, buffers);
    });
  }

  #giveUp() {
    this.#isLost = true;
    for (const id of this.#waiting.keys()) this.#onReply({ id });
    this.onStatus(LOST);
  }

  #onReply = ({ id, answer = undefined, error = "" }) => {
    const request = this.#waiting.get(id);
    if (!request) return;
    this.#waiting.delete(id);
    clearTimeout(request.timer);
    this.onStatus(error);
    request.resolve(answer);
  };
}
