// One-click examples. Their data are simulated here, from a fixed seed, so each has a known right answer.

import { startFit } from "./api.js";
import { h } from "./dom.js";
import { errorArea } from "./problems.js";

/** Rows from `draw`, with a tenth of the cells blanked. */
function simulate(columns, size, draw) {
  let state = 2024;
  const uniform = () => (state = (state * 48271) % 2147483647) / 2147483647; // Lehmer's generator
  const random = {
    yes: (chance) => (uniform() < chance ? "yes" : "no"),
    pick: (options) => options[Math.floor(uniform() * options.length)],
    normal: (mean, spread) => mean + spread * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform()),
  };
  const row = () => draw(random).map((cell) => (uniform() < 0.1 ? null : cell));
  return { columns, rows: Array.from({ length: size }, row) };
}

function greenhouse() {
  const states = ["no", "yes"];
  const variable = (name, parents, more) => ({ name, states, parents, ...more });
  const guess = (...chances) => ({ cpt: chances.map((chance) => [1 - chance, chance]) });
  const variables = [
    variable("overwatered", []),
    variable("heatwave", []),
    variable("root rot", ["overwatered"], { hidden: true, ...guess(0.25, 0.5) }),
    variable("wilting", ["root rot", "heatwave"]),
    variable("yellow leaves", ["root rot"], guess(0.25, 0.75)),
    variable("sour smell", ["root rot"], guess(0.25, 0.75)),
  ];
  const observed = variables.filter(({ hidden }) => !hidden).map(({ name }) => name);
  const data = simulate(observed, 3000, ({ yes }) => {
    const [overwatered, heatwave] = [yes(0.3), yes(0.25)];
    const rot = yes(overwatered === "yes" ? 0.6 : 0.1) === "yes";
    const wilting = yes((rot ? 0.7 : 0.05) + (heatwave === "yes" ? 0.25 : 0));
    return [overwatered, heatwave, wilting, yes(rot ? 0.8 : 0.15), yes(rot ? 0.65 : 0.03)];
  });
  return { model: { variables }, data, options: { restarts: 8, bootstrap: 200 } };
}

function commuters() {
  const questions = ["drives", "cycles", "takes the train", "works from home", "lives in town", "has children"];
  const drivers = [0.95, 0.1, 0.05, 0.15, 0.2, 0.7];
  const townsfolk = [0.15, 0.8, 0.45, 0.2, 0.95, 0.25];
  const remote = [0.55, 0.25, 0.75, 0.9, 0.15, 0.5];
  const groups = [drivers, drivers, drivers, townsfolk, townsfolk, remote];
  const data = simulate(questions, 2000, ({ yes, pick }) => pick(groups).map(yes));
  return { model: { type: "mixture", components: [1, 2, 3, 4, 5], categorical: questions }, data };
}

function orchard() {
  const varieties = [
    { weight: 120, sugar: 11, bruises: 0.1 },
    { weight: 165, sugar: 14.5, bruises: 0.5 },
    { weight: 215, sugar: 12, bruises: 0.2 },
  ];
  const data = simulate(["weight", "sugar", "bruised"], 900, ({ yes, pick, normal }) => {
    const { weight, sugar, bruises } = pick(varieties);
    return [normal(weight, 14), normal(sugar, 0.8), yes(bruises)];
  });
  const model = { type: "mixture", components: [2, 3, 4], continuous: ["weight", "sugar"], categorical: ["bruised"] };
  return { model, data };
}

const EXAMPLES = [
  ["Greenhouse diagnosis", "A network with a cause that nobody saw, and intervals from a bootstrap.", greenhouse],
  ["Commuter survey", "Latent classes behind six questions. BIC chooses how many there are.", commuters],
  ["Orchard harvest", "A mixture of measurements and labels, some of them missing.", orchard],
];

export function examples() {
  const errors = errorArea();
  const buttons = EXAMPLES.map(([name, about, request]) =>
    errors.button([h("strong", {}, name), h("small", {}, about)], () => startFit({ name, ...request() })),
  );
  const heading = h("h2", {}, "Try an example, on simulated data");
  return h("section", { class: "stack" }, heading, h("div", { class: "examples" }, buttons), errors.element);
}
