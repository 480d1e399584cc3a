// The caller's fits, newest first, kept up to date.

import { pause, read } from "../api.js";
import { badge, h, headings, note, option, replace, setTitle, table } from "../dom.js";
import { examples } from "../examples.js";
import { count, duration, moment, nameOf, score, sentence } from "../format.js";

const REFRESH_MS = 2000;
const STATUSES = ["queued", "running", "succeeded", "failed", "cancelled"];

export async function showList(view, signal) {
  setTitle("Fits");
  const cursors = []; // one for each page turned
  const filter = h(
    "select",
    { "aria-label": "Status" },
    option("", "All"),
    STATUSES.map((s) => option(s, sentence(s))),
  );
  const [newer, older] = ["Newer", "Older"].map((label) => h("button", {}, label));
  const [body, none] = [h("tbody"), note("No fits have this status.")];
  const head = [
    headings(["Name", "Status"], { class: "text" }),
    headings(["Best log-likelihood"]),
    headings(["Restarts", "Took", "Submitted"], { class: "wide-only" }),
  ];
  const list = [
    h("div", { class: "row spread" }, h("h1", {}, "Fits"), filter),
    h("div", { class: "card stack" }, table("ruled fits", head, body), none),
    h("div", { class: "row" }, newer, older),
  ];
  let page, wasEmpty, turned;

  function turn(change) {
    change();
    older.disabled = true;
    turned.resolve();
  }
  filter.onchange = () => turn(() => cursors.splice(0));
  newer.onclick = () => turn(() => cursors.pop());
  older.onclick = () => turn(() => cursors.push(page.next));

  for (;;) {
    turned = Promise.withResolvers();
    const query = Object.entries({ status: filter.value, after: cursors.at(-1) }).filter(([, value]) => value);
    page = await read(`fits?${new URLSearchParams(query)}`, signal);
    const isEmpty = !page.items.length && !query.length;
    if (isEmpty !== wasEmpty) replace(view, isEmpty ? welcome() : list, examples());
    wasEmpty = isEmpty;
    showRows(body, page.items);
    [none.hidden, newer.hidden, older.hidden] = [page.items.length > 0, !cursors.length, !page.next];
    older.disabled = false;
    await Promise.race([pause(REFRESH_MS, signal), turned.promise]);
  }
}

/** A refresh takes neither the keyboard's place nor, where nothing changed, the selection. */
function showRows(body, jobs) {
  const fresh = h("tbody", {}, jobs.map(row));
  if (fresh.isEqualNode(body)) return;
  const focused = document.activeElement.href;
  replace(body, [...fresh.children]);
  [...body.querySelectorAll("a")].find((link) => link.href === focused)?.focus({ preventScroll: true });
}

function row(job) {
  const extras = [count(job.progress.restarts_done), duration(job), moment(job.created_at)];
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, h("a", { href: `#/fits/${job.id}` }, nameOf(job))),
    h("td", { class: "text" }, badge(job.status)),
    h("td", {}, score(job.progress.best_loglik)),
    extras.map((text) => h("td", { class: "wide-only" }, text)),
  );
}

function welcome() {
  return h(
    "section",
    { class: "card stack welcome" },
    h("h1", {}, "No fits yet"),
    h("p", {}, "Fit a Bayesian network or a mixture to a table with missing cells, and watch the likelihood climb."),
    h("a", { class: "button primary", href: "#/new" }, "Fit your own data"),
  );
}
