// Small helpers for building elements. A string is always text; only `html` is markup, and it comes from the kernel.

/** @returns {any} */
export function element(name, properties = {}, ...children) {
  const made = document.createElement(name);
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null) continue;
    if (key.startsWith("on")) made.addEventListener(key.slice(2), value);
    else if (key === "html") made.innerHTML = value;
    else made.setAttribute(key, value);
  }
  made.append(...children.filter(Boolean));
  return made;
}

export function button(label, title, onclick) {
  return element("button", { type: "button", title, onclick }, label);
}

export function toggle(label, title, isOn, onchange) {
  const made = button(label, title, () => {
    setPressed(made, !isPressed(made));
    onchange(isPressed(made));
  });
  setPressed(made, isOn);
  return made;
}

export const isPressed = (control) => control.getAttribute("aria-pressed") === "true";
export const setPressed = (control, isOn) => control.setAttribute("aria-pressed", isOn);

/** `choices` are pairs of a value and its label. */
export function dropdown(title, choices, onchange) {
  const made = element("select", { title, "aria-label": title, onchange: () => onchange(made.value) });
  setChoices(made, choices);
  return made;
}

export function setChoices(select, choices) {
  select.replaceChildren();
  for (const [value, label] of choices) select.append(element("option", { value }, label));
}

export function searchBox(placeholder, oninput) {
  return element("input", { type: "search", placeholder, "aria-label": placeholder, spellcheck: "false", oninput });
}

/** Give a class to just those of the elements for which `isMarked` is true, and return them. */
export function markOnly(elements, className, isMarked) {
  return [...elements].filter((each) => each.classList.toggle(className, Boolean(isMarked(each))));
}

/** Give an element the class `dk-NAME` for each state that is on, and return it. */
export function setStates(target, states) {
  for (const [name, isOn] of Object.entries(states)) target.classList.toggle(`dk-${name}`, Boolean(isOn));
  return target;
}

/** As `scrollIntoView`, but the notebook around the scroller stays where it is. */
export function scrollTo(scroller, target) {
  const outer = scroller.getBoundingClientRect();
  const inner = target.getBoundingClientRect();
  if (inner.height && (inner.top < outer.top || inner.bottom > outer.bottom)) {
    scroller.scrollTop += inner.top - outer.top - outer.height / 3;
  }
}

/** Call the handler for the key, if there is one, and keep the key from the notebook. */
export function handleKey(event, handlers) {
  const name = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.altKey ? "Alt+" : ""}${event.key}`;
  if (!Object.hasOwn(handlers, name)) return;
  event.preventDefault();
  event.stopPropagation();
  handlers[name](event);
}

/** Keep plain keys from the notebook, where "d d" deletes the cell. Saving and running it still work. */
export function keepKeys(root) {
  root.addEventListener("keydown", (event) => {
    const runsCell = event.key === "Enter" && event.shiftKey;
    if (!event.ctrlKey && !event.metaKey && !runsCell) event.stopPropagation();
  });
  keepFocus(root);
}

/** A click on what takes no focus would give it to the notebook, and so would redrawing or hiding what has it. */
function keepFocus(root) {
  let holder = null;
  const isUsable = () => holder.isConnected && holder.getClientRects().length > 0 && !holder.disabled;
  const recover = () => holder && holder !== root && !isUsable() && root.focus({ preventScroll: true });
  root.tabIndex = -1;
  root.addEventListener("focusin", (event) => (holder = event.target));
  root.addEventListener("focusout", (event) => {
    // The browser reports a removal in the same way, before it has made it.
    const release = () => holder === event.target && isUsable() && (holder = null);
    if (event.relatedTarget) holder = null;
    else setTimeout(release);
  });
  new MutationObserver(recover).observe(root, {
    subtree: true,
    childList: true,
    attributeFilter: ["hidden", "disabled"],
  });
}

/** A style that hides the static form of this widget for as long as the live one is on the page. */
export function hideFallback(model) {
  const fallback = `.dk-fallback-${model.get("_name_in_page")}`;
  return element("style", {}, `${fallback}, .jp-OutputArea-child:has(${fallback}) { display: none; }`);
}

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
