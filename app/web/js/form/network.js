// A model from a network file, with the choice of which variables are hidden.

import { post } from "../api.js";
import { choice, h, replace } from "../dom.js";
import { plural } from "../format.js";
import { dropZone } from "./drop.js";

const FORMATS = {
  bif: "bif",
  bifxml: "xmlbif",
  xmlbif: "xmlbif",
  xbif: "xmlbif",
  xml: "xmlbif",
  net: "net",
  hugin: "net",
  oobn: "net",
  xdsl: "xdsl",
};
const loose = (name) => String(name).trim().toLowerCase();

async function modelIn(file) {
  const extension = file.name.split(".").at(-1).toLowerCase();
  if (Object.hasOwn(FORMATS, extension)) return post(`networks/import?format=${FORMATS[extension]}`, file);
  if (extension !== "json")
    throw new Error(`The file's name must end in .${Object.keys(FORMATS).join(", .")} or .json.`);
  const content = JSON.parse(await file.text());
  return content.model ?? content; // a result holds its model
}

export function networkModel() {
  let model;
  let columns = new Set();
  const hidden = new Set();
  const unmatched = h("fieldset", { class: "scroll picker" });
  const zone = dropZone({
    label: "Network file",
    hint: "BIF, XMLBIF, Hugin NET, GeNIe XDSL, or a model in JSON",
    unload: () => use(),
    async load(file) {
      use(await modelIn(file));
      return model.variables ? plural(model.variables.length, "variable") : "A model";
    },
  });

  function use(chosen) {
    model = chosen;
    hidden.clear();
    offerHiding();
  }

  const lacksColumn = ({ name, hidden, kind }) =>
    columns.size > 0 && !hidden && kind !== "gaussian" && !columns.has(loose(name));

  // Never ticked unasked, or a misspelt column would become a hidden variable.
  function offerHiding() {
    const names = (model?.variables ?? []).filter(lacksColumn).map(({ name }) => name);
    const toggle = (name) => (event) => (event.target.checked ? hidden.add(name) : hidden.delete(name));
    const boxes = names.map((name) =>
      choice(name, h("input", { type: "checkbox", checked: hidden.has(name), onchange: toggle(name) })),
    );
    function hideAll() {
      for (const box of unmatched.querySelectorAll("input:not(:checked)")) box.click();
    }
    const all = names.length > 3 && h("button", { type: "button", class: "link", onclick: hideAll }, "Tick all");
    const legend = h("legend", {}, "The data have no column for these variables. Tick those that are hidden.");
    replace(unmatched, legend, h("div", { class: "row" }, all, boxes));
    unmatched.hidden = !names.length;
  }

  function setColumns(available) {
    columns = new Set(available.map(({ name }) => loose(name)));
    offerHiding();
  }

  function value() {
    if (!model) throw new Error("Choose a network file first.");
    const mark = (variable) =>
      hidden.has(variable.name) && lacksColumn(variable) ? { ...variable, hidden: true } : variable;
    return { ...model, variables: model.variables?.map(mark) };
  }

  return { element: h("div", { class: "stack" }, zone.element, unmatched), setColumns, value };
}
