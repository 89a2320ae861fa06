// The start page: pick a sample, or choose or drop a file.

import { button, element, hideFallback, keepKeys } from "./dom.js";
import { Kernel } from "./kernel.js";

// Jupyter's server closes the connection on a message of more than 10 MB.
const UPLOAD_PIECE = 4 << 20;

/** `report(text, share)` hears how far it has come; without a share, that is not known. */
async function upload(kernel, file, report) {
  for (let start = 0; start === 0 || start < file.size; start += UPLOAD_PIECE) {
    if (start + UPLOAD_PIECE < file.size) report(`Sending ${file.name}\u2026`, start / file.size);
    else report(`Opening ${file.name}\u2026`);
    const piece = await file.slice(start, start + UPLOAD_PIECE).arrayBuffer();
    if (!(await kernel.send({ file: file.name, size: file.size, start }, [piece]))) return;
  }
}

function samplePicker(model, open) {
  const picker = element(
    "select",
    { "aria-label": "Sample" },
    element("option", { value: "" }, "Choose a sample\u2026"),
  );
  for (const [label, samples] of Object.entries(model.get("_samples"))) {
    const options = samples.map(([name, about]) => element("option", { value: name }, `${name}: ${about}`));
    picker.append(element("optgroup", { label }, ...options));
  }
  picker.addEventListener("change", () => picker.value && open(picker.value));
  return picker;
}

export default {
  render({ model, el }) {
    const problem = element("div", { class: "dk-note dk-bad", role: "alert" });
    const progress = element("div", { class: "dk-progress", role: "status" });
    // A long wait is no problem here, where a bar shows that something is under way.
    const kernel = new Kernel(model, (text, isWait) => {
      if (isWait) progress.lastChild?.after(element("span", { class: "dk-muted" }, text));
      else problem.textContent = text;
    });
    const report = (text, value = undefined) => progress.replaceChildren(element("progress", { value }), text);
    const picker = samplePicker(model, (sample) => {
      report(`Opening ${sample}\u2026`);
      kernel.send({ sample }).then(() => progress.replaceChildren());
    });
    const open = (file) => {
      picker.value = "";
      if (file) upload(kernel, file, report).then(() => progress.replaceChildren());
    };
    const input = element("input", { type: "file", hidden: "", onchange: () => open(input.files[0]) });
    const choose = button("Open a file\u2026", "A container, bitcode, IR text or a shader PDB", () => {
      input.value = "";
      input.click();
    });
    const bar = element("div", {}, picker, choose, element("span", { class: "dk-muted" }, "or drop one here"), input);
    const root = element("div", { class: "dk dk-live dk-start" }, bar, progress, problem);
    keepKeys(root);
    for (const name of ["dragover", "drop"]) {
      root.addEventListener(name, (event) => {
        event.preventDefault();
        event.stopPropagation();
        if (name === "drop") open(event.dataTransfer.files[0]);
      });
    }
    el.append(root, hideFallback(model));
    return () => kernel.close();
  },
};
