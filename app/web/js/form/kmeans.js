// K-means over columns that the user picks.

import { field, h, note } from "../dom.js";
import { columnPicker } from "./columns.js";

export function kmeansModel() {
  const picker = columnPicker(["used"], ({ minimum }) => (minimum === undefined ? "" : "used"));
  const clusters = h("input", { type: "number", min: 1, value: 3, required: true });
  const settings = h("div", { class: "fields" }, field("Clusters", clusters));
  const caution = note("Distances are in the columns' own units, so a column of larger numbers counts for more.");
  return {
    element: h("div", { class: "stack" }, picker.element, settings, caution),
    setColumns: picker.setColumns,
    value: () => ({ type: "kmeans", clusters: clusters.valueAsNumber, columns: picker.value().used }),
  };
}
