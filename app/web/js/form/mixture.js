// A mixture over columns that the user picks.

import { field, h, option } from "../dom.js";
import { columnPicker } from "./columns.js";

const MOST_STATES = 12;
const MOST_SIZES = 100;

/** A first guess. Text with many values is likely a name or an identifier. */
function likelyRole({ distinct, minimum }) {
  if (distinct <= MOST_STATES) return "categorical";
  return minimum === undefined ? "" : "continuous";
}

export function mixtureModel() {
  const picker = columnPicker(["categorical", "continuous"], likelyRole);
  const size = (value) => h("input", { type: "number", min: 1, value, required: true });
  const [fewest, most] = [size(1), size(4)];
  const covariance = h(
    "select",
    {},
    ["full", "diagonal", "spherical"].map((kind) => option(kind)),
  );
  const settings = [field("Fewest classes", fewest), field("Most classes", most), field("Covariance", covariance)];

  function value() {
    const { categorical, continuous } = picker.value();
    const length = most.valueAsNumber - fewest.valueAsNumber + 1;
    if (length < 1 || length > MOST_SIZES)
      throw new Error(`From fewest to most classes must be 1 to ${MOST_SIZES} sizes.`);
    const components = Array.from({ length }, (_, step) => fewest.valueAsNumber + step);
    return {
      type: "mixture",
      components,
      categorical,
      ...(continuous.length > 0 && { continuous, covariance: covariance.value }),
    };
  }

  return {
    element: h("div", { class: "stack" }, picker.element, h("div", { class: "fields" }, settings)),
    setColumns: picker.setColumns,
    value,
  };
}
