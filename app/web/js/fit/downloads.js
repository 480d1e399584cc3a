// Saves a result as a file. A plain link would not carry the API key.

import { send } from "../api.js";
import { h, option } from "../dom.js";
import { nameOf } from "../format.js";

const FILES = [
  { label: "Result (JSON)", route: "result", ending: "-result.json" },
  { label: "Model (JSON)", route: "model", ending: "-model.json" },
  { label: "Tables (JSON)", route: "cpts", ending: "-tables.json" },
  { label: "Tables (CSV)", route: "cpts", ending: "-tables.csv", headers: { Accept: "text/csv" } },
  { label: "BIF", route: "model", ending: ".bif", format: "bif" },
  { label: "XMLBIF", route: "model", ending: ".bifxml", format: "xmlbif" },
  { label: "Hugin NET", route: "model", ending: ".net", format: "net" },
  { label: "GeNIe XDSL", route: "model", ending: ".xdsl", format: "xdsl" },
];

export function downloads(path, job, model, query, errors) {
  const isCategorical = model.variables?.every(({ kind }) => kind !== "gaussian");
  const offered = FILES.filter(({ format }) => isCategorical || !format);
  const files = h(
    "select",
    { "aria-label": "File to download" },
    offered.map(({ label }) => option(label)),
  );

  async function save() {
    const { route, ending, format, headers } = offered[files.selectedIndex];
    const response = await send(`${path}/${route}?${new URLSearchParams({ ...query, ...(format && { format }) })}`, {
      headers,
    });
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: nameOf(job).slice(0, 80) + ending }).click();
    URL.revokeObjectURL(href);
  }
  return h("div", { class: "row" }, files, errors.button("Download", save));
}
