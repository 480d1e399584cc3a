// Shows what went wrong, next to where it did.

import { h, replace } from "./dom.js";
import { sentence } from "./format.js";

export function problemMessage({ code, detail, errors = [] }) {
  const others = errors.filter(({ message }) => !detail.includes(message));
  return h(
    "div",
    { class: "message error", role: "alert" },
    code && h("strong", {}, `${sentence(code)}. `),
    detail,
    others.length > 0 &&
      h(
        "ul",
        {},
        others.map(({ pointer, message }) => h("li", {}, `${pointer}: ${message}`)),
      ),
  );
}

/** A place for errors. `attempt` runs an action, with `control` disabled meanwhile, and shows its failure there. */
export function errorArea() {
  const element = h("div", { class: "stack" });
  async function attempt(action, control = {}) {
    replace(element);
    control.disabled = true;
    try {
      await action();
    } catch (error) {
      if (error.name === "AbortError") return;
      replace(element, problemMessage(error.problem ?? { detail: error.message }));
      element.scrollIntoView({ block: "nearest" });
    } finally {
      control.disabled = false;
    }
  }
  const button = (label, action, attributes) =>
    h("button", { type: "button", ...attributes, onclick: (event) => attempt(action, event.currentTarget) }, label);
  return { element, attempt, button };
}
