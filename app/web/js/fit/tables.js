// The fitted tables as shaded grids, a batch at a time.

import { badge, card, h, headings, inBatches, note, replace, table } from "../dom.js";
import { count, measurement, probability } from "../format.js";
import { meanAndSpread } from "./gaussian.js";

const TABLES_AT_ONCE = 18;
const ROWS_AT_ONCE = 16;

/** `tables` maps a variable's name to its table, of probabilities or of means. */
export function tablesCard(variables, tables, onFind) {
  const content = h("div", { class: "stack" });
  const search = h("input", {
    type: "search",
    placeholder: "Find a variable",
    "aria-label": "Find a variable",
    oninput: find,
  });
  const gridOf = (variable) => grid(variable, tables.get(variable.name));

  function show(shown) {
    const grids = h("div", { class: "tables" });
    const more = inBatches(grids, shown, TABLES_AT_ONCE, gridOf, "tables");
    replace(content, shown.length ? [grids, more] : note("No variable has such a name."));
  }

  function find() {
    const wanted = search.value.trim().toLowerCase();
    const found = Object.groupBy(variables, ({ name }) =>
      name.toLowerCase() === wanted ? "exact" : name.toLowerCase().includes(wanted) ? "partial" : "other",
    );
    const matches = [...(found.exact ?? []), ...(found.partial ?? [])];
    show(matches);
    if (wanted && matches.length) onFind(matches[0].name);
  }

  function select(name) {
    search.value = name;
    show(variables.filter((variable) => variable.name === name));
    content.append(h("button", { class: "link", onclick: showAll }, "Show all tables"));
    element.scrollIntoView({ block: "nearest" });
  }

  function showAll() {
    search.value = "";
    search.focus();
    find();
  }

  show(variables);
  const intervals = [...tables.values()].some(({ rows }) => rows[0].intervals)
    ? " Under each estimate is its 95% interval."
    : "";
  const element = card("Tables", search, note(`“Cases” is how much of the data a row rests on.${intervals}`), content);
  return { element, select };
}

function grid({ name, hidden, fixed, same_as: shared }, { parents, rows, states, columns }) {
  const interval = ({ intervals }, key, format) => intervals && h("small", {}, intervals[key].map(format).join(" to "));
  function probabilityCell(row, state) {
    const share = row.probabilities[state];
    return h(
      "td",
      { "--share": share.toFixed(3), title: share },
      probability(share),
      interval(row, state, probability),
    );
  }
  const meanCell = (row, key, column) => h("td", {}, meanAndSpread(row, key, column), interval(row, key, measurement));
  const line = (row) =>
    h(
      "tr",
      {},
      parents.map((parent) => h("th", { scope: "row" }, row.given[parent])),
      states?.map((state) => probabilityCell(row, state)),
      columns?.map((key, column) => meanCell(row, key, column)),
      h("td", { class: "muted" }, count(row.expected_count)),
    );
  const body = h("tbody");
  const more = inBatches(body, rows, ROWS_AT_ONCE, line, "rows");
  const heading = h(
    "div",
    { class: "row" },
    h("h3", {}, name, parents.length > 0 && h("span", {}, ` given ${parents.join(", ")}`)),
    hidden && badge("hidden", "warning"),
    fixed === true && badge("fixed"),
    shared && badge(`same as ${shared}`, ""),
    rows[0].covariances && badge("mean ± sd", ""),
  );
  const head = [headings(parents, { class: "given" }), headings([...(states ?? columns), "cases"])];
  return h("section", { class: "stack", "aria-label": name }, heading, table("grid", head, body), more);
}
