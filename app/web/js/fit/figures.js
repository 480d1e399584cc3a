// A fit's headline numbers and notices.

import { h, note } from "../dom.js";
import { count, plural, score, sentence } from "../format.js";

const MOST_NAMES = 10;

function figures(entries) {
  const figure = ([label, value, detail]) =>
    h("div", {}, h("dt", {}, label), h("dd", {}, value, detail && h("small", {}, detail)));
  return h("dl", { class: "card figures" }, entries.filter(Boolean).map(figure));
}

export function progressFigures(progress) {
  return figures([
    ["Best log-likelihood", score(progress.best_loglik)],
    ["Restarts done", `${count(progress.restarts_done)} of ${count(progress.restarts_planned)}`],
    ["Iterations", count(progress.iterations)],
    progress.refits_done > 0 && ["Bootstrap refits", count(progress.refits_done)],
  ]);
}

export function resultFigures(result) {
  const { data } = result;
  const weighted = data.weight === data.rows ? "" : `, total weight ${count(data.weight)}`;
  return figures([
    ["Log-likelihood", score(result.loglik), plural(result.parameters, "free parameter")],
    result.inertia == null
      ? ["BIC", score(result.bic), `AIC ${score(result.aic)}`]
      : ["Inertia", score(result.inertia)],
    ["Outcome", sentence(result.stop_reason), `after ${plural(result.iterations, "iteration")}`],
    ["Restarts", count(result.restarts.length), `best found ${plural(result.best_found, "time")}`],
    ["Rows", count(data.rows), plural(data.missing_cells, "missing cell") + weighted],
  ]);
}

/** Notices of one kind are folded together, since a large network can have hundreds. */
export function notices(result, id, size) {
  const chosen = result.candidates.find((candidate) => candidate.chosen)?.cardinality;
  const back = h("a", { href: `#/fits/${id}` }, `BIC prefers size ${chosen}.`);
  const kinds = [...Map.groupBy(result.notices, (notice) => notice.code)].map(([code, [first, ...rest]]) => {
    const list = h(
      "ul",
      {},
      rest.map(({ message }) => h("li", {}, message)),
    );
    const folded = rest.length > 0 && h("details", {}, h("summary", {}, `${count(rest.length)} more like this`), list);
    return h("div", { class: "message warning" }, h("strong", {}, `${sentence(code)}. `), first.message, folded);
  });
  const unused = result.data.ignored_columns;
  const rest = unused.length > MOST_NAMES ? ` and ${count(unused.length - MOST_NAMES)} more` : "";
  const ignored = unused.length > 0 && note(`Columns not used: ${unused.slice(0, MOST_NAMES).join(", ")}${rest}.`);
  return [
    size && Number(size) !== chosen && h("p", { class: "message running" }, `This is size ${size}. `, back),
    kinds,
    ignored,
  ];
}
