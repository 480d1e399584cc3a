// The form for a new fit.

import { startFit } from "../api.js";
import { card, choice, field, h, replace, setTitle } from "../dom.js";
import { examples } from "../examples.js";
import { dataStep } from "../form/data.js";
import { kmeansModel } from "../form/kmeans.js";
import { mixtureModel } from "../form/mixture.js";
import { networkModel } from "../form/network.js";
import { errorArea } from "../problems.js";

const OPTIONS = [
  ["Restarts", { name: "restarts", min: 1, placeholder: "automatic" }],
  ["Bootstrap refits", { name: "bootstrap", min: 0, placeholder: "0: no intervals" }],
  ["Cases behind a given row", { name: "confidence", min: 0, step: "any", placeholder: "0: only a start" }],
  ["Time limit in seconds", { name: "time_limit_seconds", min: 1, placeholder: "the service's" }],
  ["Seed", { name: "seed", min: 0, placeholder: "0" }],
];

export function showForm(view, signal) {
  setTitle("New fit");
  const kinds = new Map([
    ["Network", networkModel()],
    ["Mixture", mixtureModel()],
    ["K-means", kmeansModel()],
  ]);
  const data = dataStep((columns) => kinds.forEach((kind) => kind.setColumns(columns)), signal);

  let model = kinds.get("Network");
  const modelArea = h("div", {}, model.element);
  const radios = [...kinds].map(([label, kind]) => {
    const onchange = () => replace(modelArea, (model = kind).element);
    return choice(label, h("input", { type: "radio", name: "kind", checked: kind === model, onchange }));
  });

  const name = h("input", { maxlength: 1000, placeholder: "the data file's" });
  const numbers = OPTIONS.map(([, attributes]) => h("input", { type: "number", ...attributes }));
  const fields = [field("Name", name), OPTIONS.map(([label], place) => field(label, numbers[place]))];

  const errors = errorArea();
  const submit = h("button", { class: "primary" }, "Start the fit");
  function onsubmit(event) {
    event.preventDefault();
    const options = Object.fromEntries(
      numbers.filter(({ value }) => value).map((input) => [input.name, input.valueAsNumber]),
    );
    errors.attempt(
      () => startFit({ name: name.value || data.name(), data: data.value(), model: model.value(), options }),
      submit,
    );
  }

  const modelStep = card(
    "2. Model",
    h("div", { class: "row", role: "radiogroup", "aria-label": "Kind of model" }, radios),
    modelArea,
  );
  const form = h(
    "form",
    { class: "stack", onsubmit },
    h("div", { class: "columns" }, data.element, modelStep),
    card("3. Options", null, h("div", { class: "fields" }, fields), errors.element, h("div", {}, submit)),
  );
  replace(view, h("h1", {}, "New fit"), form, examples());
}
