// The data's columns, each with a menu of the roles that it can have in a model.

import { h, headings, note, option, replace, table } from "../dom.js";
import { count, sentence } from "../format.js";

/** `likelyRole` guesses one of `roles` for a column, or "" to leave it out. */
export function columnPicker(roles, likelyRole) {
  let menus = new Map(); // a column's name → its <select>
  const list = h("div", { class: "scroll picker", onchange: tally });
  const picked = note();
  const clear = h("button", { type: "button", class: "link", onclick: leaveAllOut }, "Leave all out");
  const totals = h("div", { class: "row spread" }, picked, clear);
  const having = (role) => [...menus].filter(([, menu]) => menu.value === role).map(([name]) => name);

  function roleMenu(column) {
    const choices = [option("", "Leave out"), roles.map((role) => option(role, sentence(role)))];
    const menu = h("select", { "aria-label": `Use of ${column.name}` }, choices);
    menu.value = likelyRole(column);
    return menu;
  }

  // The list scrolls, so this says what is picked out of sight.
  function tally() {
    replace(picked, [...roles, ""].map((role) => `${count(having(role).length)} ${role || "left out"}`).join(", "));
    totals.hidden = !menus.size;
  }

  function leaveAllOut() {
    for (const menu of menus.values()) menu.value = "";
    tally();
  }

  function setColumns(columns) {
    menus = new Map(columns.map((column) => [column.name, menus.get(column.name) ?? roleMenu(column)]));
    const row = ({ name, distinct }) =>
      h("tr", {}, h("th", { scope: "row" }, name), h("td", {}, count(distinct)), h("td", {}, menus.get(name)));
    const head = [headings(["Column"], { class: "text" }), headings(["Different values", "Use"])];
    const body = h("tbody", {}, columns.map(row));
    replace(list, columns.length ? table("ruled", head, body) : note("Choose data to pick its columns."));
    tally();
  }

  /** The columns' names, by role. */
  function value() {
    if (having("").length === menus.size) throw new Error("Pick at least one column.");
    return Object.fromEntries(roles.map((role) => [role, having(role)]));
  }

  setColumns([]);
  return { element: h("div", { class: "stack" }, totals, list), setColumns, value };
}
