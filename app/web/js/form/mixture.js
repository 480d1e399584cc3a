// A mixture over columns that the user picks.

import { field, h, headings, note, option, replace, table } from "../dom.js";
import { count } from "../format.js";

const MOST_STATES = 12;
const MOST_SIZES = 100;

/** A first guess. Text with many values is likely a name or an identifier. */
function likelyRole({ distinct, minimum }) {
  if (distinct <= MOST_STATES) return "categorical";
  return minimum === undefined ? "" : "continuous";
}

export function mixtureModel() {
  let roles = new Map(); // a column's name → its <select>
  const picker = h("div", { class: "scroll picker", onchange: tally });
  const picked = note();
  const clear = h("button", { type: "button", class: "link", onclick: leaveAllOut }, "Leave all out");
  const totals = h("div", { class: "row spread" }, picked, clear);
  const having = (role) => [...roles].filter(([, menu]) => menu.value === role).map(([name]) => name);
  const size = (value) => h("input", { type: "number", min: 1, value, required: true });
  const [fewest, most] = [size(1), size(4)];
  const covariance = h(
    "select",
    {},
    ["full", "diagonal", "spherical"].map((kind) => option(kind)),
  );
  const settings = [field("Fewest classes", fewest), field("Most classes", most), field("Covariance", covariance)];

  function roleMenu(column) {
    const choices = [option("", "Leave out"), option("categorical", "Categorical"), option("continuous", "Continuous")];
    return Object.assign(h("select", { "aria-label": `Use of ${column.name}` }, choices), {
      value: likelyRole(column),
    });
  }

  // The list scrolls, so this says what is picked out of sight.
  function tally() {
    const [categorical, continuous, out] = ["categorical", "continuous", ""].map((role) => count(having(role).length));
    replace(picked, `${categorical} categorical, ${continuous} continuous, ${out} left out`);
    totals.hidden = !roles.size;
  }

  function leaveAllOut() {
    for (const menu of roles.values()) menu.value = "";
    tally();
  }

  function setColumns(columns) {
    roles = new Map(columns.map((column) => [column.name, roles.get(column.name) ?? roleMenu(column)]));
    const row = ({ name, distinct }) =>
      h("tr", {}, h("th", { scope: "row" }, name), h("td", {}, count(distinct)), h("td", {}, roles.get(name)));
    const head = [headings(["Column"], { class: "text" }), headings(["Different values", "Use"])];
    replace(
      picker,
      columns.length
        ? table("ruled", head, h("tbody", {}, columns.map(row)))
        : note("Choose data to pick its columns."),
    );
    tally();
  }

  function value() {
    const [categorical, continuous] = [having("categorical"), having("continuous")];
    if (!categorical.length && !continuous.length) throw new Error("Pick at least one column.");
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

  setColumns([]);
  return {
    element: h("div", { class: "stack" }, totals, picker, h("div", { class: "fields" }, settings)),
    setColumns,
    value,
  };
}
