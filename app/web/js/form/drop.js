// A zone that takes a file, dropped or chosen, and says what became of it.

import { h, replace } from "../dom.js";
import { errorArea } from "../problems.js";

/** `load` gets the file and returns a line about it. `unload` forgets the file before. */
export function dropZone({ label, hint, load, unload }) {
  const errors = errorArea();
  const [title, about] = [h("strong"), h("small", { role: "status" })];
  const input = h("input", { type: "file", "aria-label": label, onchange: take });

  function describe(name = `Drop a ${label.toLowerCase()} here, or choose one`, line = hint) {
    replace(title, name);
    replace(about, line);
  }

  function take() {
    const [file] = input.files;
    if (!file) return;
    errors.attempt(async () => {
      unload();
      describe(file.name, "Reading…");
      try {
        describe(file.name, await load(file));
      } catch (error) {
        describe();
        throw error;
      } finally {
        input.value = ""; // so that the same file, once mended, can be chosen again
      }
    }, input);
  }

  describe();
  return {
    element: h("div", { class: "stack" }, h("label", { class: "drop" }, title, about, input), errors.element),
    describe,
  };
}
