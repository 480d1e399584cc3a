// Chooses the view from the address: #/, #/new, #/fits/ID or #/fits/ID/SIZE.

import { h, replace } from "./dom.js";
import { errorArea } from "./problems.js";
import { showFit } from "./views/fit.js";
import { showForm } from "./views/form.js";
import { showList } from "./views/list.js";

const main = document.querySelector("main");
let visit = new AbortController();

function route() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const view = h("div", { class: "stack" });
  const errors = errorArea();
  replace(main, h("div", { class: "stack" }, errors.element, view));
  const [, id, size] = location.hash.match(/^#\/fits\/([\w-]+)(?:\/(\d+))?$/) ?? [];
  if (id) errors.attempt(() => showFit(view, signal, id, size));
  else errors.attempt(() => (location.hash === "#/new" ? showForm : showList)(view, signal));
}

addEventListener("hashchange", () => {
  route();
  main.focus();
});
route();
