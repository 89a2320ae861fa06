// The start page: pick a sample, or choose or drop a file.

import { button, element, hideFallback, keepKeys } from "./dom.js";

// Jupyter's server closes the connection on a message of more than 10 MB.
const UPLOAD_PIECE = 4 << 20;

async function upload(model, file) {
  for (let start = 0; start === 0 || start < file.size; start += UPLOAD_PIECE) {
    const piece = await file.slice(start, start + UPLOAD_PIECE).arrayBuffer();
    model.send({ file: file.name, size: file.size, start }, undefined, [piece]);
  }
}

function samplePicker(model) {
  const picker = element(
    "select",
    { "aria-label": "Sample" },
    element("option", { value: "" }, "Choose a sample\u2026"),
  );
  for (const [label, samples] of Object.entries(model.get("_samples"))) {
    const options = samples.map(([name, about]) => element("option", { value: name }, `${name}: ${about}`));
    picker.append(element("optgroup", { label }, ...options));
  }
  picker.addEventListener("change", () => picker.value && model.send({ sample: picker.value }));
  return picker;
}

export default {
  render({ model, el }) {
    const picker = samplePicker(model);
    const open = (file) => {
      picker.value = "";
      if (file) upload(model, file);
    };
    const input = element("input", { type: "file", hidden: "", onchange: () => open(input.files[0]) });
    const choose = button("Open a file\u2026", "A container, bitcode, IR text or a shader PDB", () => {
      input.value = "";
      input.click();
    });
    const problem = element("div", { class: "dk-note dk-bad", role: "alert" });
    const bar = element("div", {}, picker, choose, element("span", { class: "dk-muted" }, "or drop one here"), input);
    const root = element("div", { class: "dk dk-live dk-start" }, bar, problem);
    keepKeys(root);
    for (const name of ["dragover", "drop"]) {
      root.addEventListener(name, (event) => {
        event.preventDefault();
        event.stopPropagation();
        if (name === "drop") open(event.dataTransfer.files[0]);
      });
    }
    const showProblem = () => (problem.textContent = model.get("problem"));
    model.on("change:problem", showProblem);
    showProblem();
    el.append(root, hideFallback(model));
  },
};
