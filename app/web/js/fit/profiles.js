// What sets the classes of a mixture, or the clusters of k-means, apart.

import { card, h, headings, inBatches, note, table } from "../dom.js";
import { count, percent } from "../format.js";
import { meanAndSpread } from "./gaussian.js";

const AT_ONCE = 20;

/** Null unless the network is a mixture: one hidden root, the only parent of everything else. */
export function profilesCard(variables, tables) {
  const root = variables.find(({ hidden, parents }) => hidden && !parents.length);
  const children = variables.filter(({ parents }) => parents.length === 1 && parents[0] === root?.name);
  if (!children.length || children.length < variables.length - 1) return null;

  const perClass = (cell) => root.states.map((_, number) => h("td", {}, cell(number)));
  const bar = (share, number) =>
    h("div", { class: "bar", "--share": share.toFixed(3), "--class": number }, percent(share));

  function rowsOf(child) {
    if (child.kind === "gaussian") {
      const { columns, rows } = tables.get(child.name);
      return columns.map((name, column) => [
        h("th", { scope: "rowgroup" }, name),
        h("th", { class: "muted" }, "mean\u00a0±\u00a0sd"),
        perClass((number) => meanAndSpread(rows[number], name, column)),
      ]);
    }
    // Of two states, the second says it all.
    const shown = [...child.states.entries()].slice(child.states.length === 2 ? 1 : 0);
    return shown.map(([column, state], place) => [
      place === 0 && h("th", { scope: "rowgroup", rowspan: shown.length }, child.name),
      h("th", { scope: "row", class: "muted" }, state),
      perClass((number) => bar(child.cpt[number][column], number)),
    ]);
  }

  const classes = root.states.map((state, n) => [
    `${root.name} ${state}`,
    h("small", {}, `${percent(root.cpt[0][n])} of cases`),
  ]);
  const grid = table("profiles", [headings(["Variable", "State"]), headings(classes)]);
  const group = (child) =>
    h(
      "tbody",
      {},
      rowsOf(child).map((cells) => h("tr", {}, cells)),
    );
  const more = inBatches(grid.firstChild, children, AT_ONCE, group, "variables");
  return card("Class profiles", note("What to expect of a case in each class."), grid, more);
}

export function centersCard({ columns, rows }) {
  const body = h("tbody");
  function line([cluster, row]) {
    const cells = [...columns.map((name) => meanAndSpread(row, name)), count(row.expected_count)];
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, cluster),
      cells.map((text) => h("td", {}, text)),
    );
  }
  const more = inBatches(body, [...rows.entries()], AT_ONCE, line, "clusters");
  const head = [headings(["Cluster"], { class: "text" }), headings([...columns, "cases"])];
  return card("Centers", null, table("ruled", head, body), more);
}
