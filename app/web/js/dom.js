// Builds elements. Strings become text nodes and never markup, which is what keeps users' names harmless.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return replace(element, children);
}

export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Children may be nested lists, and `false` or null for nothing. */
export function replace(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child != null && child !== false) element.append(child);
  return element;
}

export function card(title, tools, ...content) {
  const heading = h("div", { class: "row spread" }, h("h2", {}, title), h("div", { class: "row" }, tools));
  return h("section", { class: "card stack", "aria-label": title }, heading, content);
}

export const note = (...text) => h("p", { class: "muted" }, text);
export const badge = (text, tone = text) => h("span", { class: `badge ${tone}` }, text);
export const field = (label, control) => h("label", { class: "field" }, label, control);
export const choice = (label, control) => h("label", { class: "choice" }, control, label);
export const option = (value, label = value) => h("option", { value }, label);
export const headings = (labels, attributes) => labels.map((label) => h("th", { scope: "col", ...attributes }, label));

export function table(kind, head, ...bodies) {
  return h("div", { class: "scroll" }, h("table", { class: kind }, h("thead", {}, h("tr", {}, head)), bodies));
}

export function setTitle(title) {
  document.title = `${title} · cliquefit`;
}

/** Puts `items` into `container` a batch at a time, and returns the button that adds the next batch. */
export function inBatches(container, items, size, render, noun) {
  let shown = 0;
  const more = h("button", { type: "button", class: "link", onclick: addBatch });
  function addBatch() {
    container.append(...items.slice(shown, (shown += size)).map(render));
    more.textContent = `Show more ${noun} (${(items.length - shown).toLocaleString("en")} left)`;
    more.hidden = shown >= items.length;
  }
  addBatch();
  return more;
}
