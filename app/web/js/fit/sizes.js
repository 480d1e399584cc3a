// BIC by the hidden variable's size, with a link to each size's model.

import { badge, card, h, headings, note, table } from "../dom.js";
import { count, percent, probability, score } from "../format.js";
import { chart, colour } from "./chart.js";

export function sizesCard(candidates, id, size, signal) {
  const ordered = candidates.toSorted((a, b) => a.cardinality - b.cardinality);
  const sizes = ordered.map(({ cardinality }) => cardinality);
  const marks = (tone, diameter) => ({
    show: true,
    size: diameter,
    fill: () => colour(tone),
    stroke: () => colour(tone),
  });
  const { element } = chart(
    {
      label: "BIC by size",
      height: 220,
      x: { label: "size", incrs: [1, 2, 5, 10, 20, 50, 100, 1000], space: 30 },
      scales: { x: { time: false, range: (_, low, high) => [low - 0.3, high + 0.3] } },
      series: [
        {},
        { stroke: () => colour("accent"), width: 2, points: marks("accent", 7) },
        { points: marks("amber", 12) },
      ],
    },
    [sizes, ordered.map(({ bic }) => bic), ordered.map(({ bic, chosen }) => (chosen ? bic : null))],
    signal,
  );

  function row({ cardinality, chosen, ...figures }) {
    const link = h("a", { href: `#/fits/${id}/${cardinality}`, "aria-label": `Show size ${cardinality}` }, cardinality);
    const cells = [
      score(figures.bic),
      score(figures.loglik),
      count(figures.parameters),
      probability(figures.relative_entropy),
      percent(figures.smallest_share),
    ];
    return h(
      "tr",
      { class: (size ? Number(size) === cardinality : chosen) && "chosen" },
      h("th", { scope: "row" }, link, " ", chosen && badge("best", "warning")),
      cells.map((text) => h("td", {}, text)),
    );
  }
  const head = [
    headings(["Size"], { class: "text" }),
    headings(["BIC", "Log-lik.", "Parameters", "Entropy", "Smallest"]),
  ];
  const both = h("div", { class: "sizes" }, element, table("ruled", head, h("tbody", {}, ordered.map(row))));
  return card("BIC by size", note("Lower is better. Choose a size to see its model."), both);
}
