// The form's data: a file to upload or an earlier upload, and how to read its cells.

import { post, read, remove } from "../api.js";
import { card, field, h, option, replace } from "../dom.js";
import { moment, plural, sentence } from "../format.js";
import { errorArea } from "../problems.js";
import { dropZone } from "./drop.js";

const shape = ({ rows, columns }) => `${plural(rows, "row")}, ${plural(columns.length, "column")}`;

/** `onChange` gets the columns that a model may use. */
export function dataStep(onChange, signal) {
  let dataset;
  const errors = errorArea();
  const weight = h("select", { onchange: announce });
  const missing = h("input", { placeholder: "?, *, NA, N/A, NaN, null" });
  const reading = h(
    "div",
    { class: "fields", hidden: true },
    field("Row weights", weight),
    field("Missing cells are marked", missing),
  );
  const earlier = h("select", { "aria-label": "Earlier uploads", onchange: () => errors.attempt(reuse) });
  const discard = errors.button("Delete upload", deleteUpload, { class: "danger", hidden: true });
  const menu = (...names) =>
    h(
      "select",
      {},
      option("", "automatic"),
      names.map((name) => option(name)),
    );
  const line = () => h("input", { type: "number", min: 1, placeholder: "automatic" });
  const layout = {
    separator: menu("comma", "semicolon", "tab", "bar", "space"),
    header_line: line(),
    data_line: line(),
    decimal: menu("point", "comma"),
    encoding: h("input", { placeholder: "automatic" }),
  };
  const doubts = h(
    "details",
    {},
    h("summary", { class: "muted" }, "Misread? Set these, and choose the file again"),
    h(
      "div",
      { class: "fields" },
      Object.entries(layout).map(([name, control]) => field(sentence(name), control)),
    ),
  );
  const zone = dropZone({
    label: "Data file",
    hint: "CSV or other delimited text, or Parquet; gzipped or not",
    unload: () => use(),
    async load(file) {
      const given = Object.entries(layout).filter(([, { value }]) => value);
      const query = new URLSearchParams([["name", file.name], ...given.map(([name, { value }]) => [name, value])]);
      use(await post(`datasets?${query}`, file));
      errors.attempt(listUploads);
      return shape(dataset);
    },
  });

  function announce() {
    onChange(dataset?.columns.filter(({ name }) => name !== weight.value) ?? []);
  }

  function use(chosen) {
    dataset = chosen;
    replace(
      weight,
      option("", "None"),
      dataset?.columns.map(({ name }) => option(name)),
    );
    reading.hidden = discard.hidden = !dataset;
    announce();
  }

  async function listUploads() {
    const { items } = await read("datasets", signal);
    const uploads = items.map((item) =>
      option(item.id, `${item.name ?? plural(item.rows, "row")}, ${moment(item.created_at)}`),
    );
    replace(earlier, option("", "Earlier uploads"), uploads);
    earlier.value = dataset?.id ?? "";
    earlier.hidden = !items.length;
  }

  async function reuse() {
    use(earlier.value ? await read(`datasets/${earlier.value}`, signal) : undefined);
    zone.describe(dataset && (dataset.name ?? "An earlier upload"), dataset && shape(dataset));
  }

  async function deleteUpload() {
    if (!confirm("Delete this upload from the service? Finished fits keep their results.")) return;
    await remove(`datasets/${dataset.id}`);
    use();
    zone.describe();
    await listUploads();
  }

  function value() {
    if (!dataset) throw new Error("Choose a data file first.");
    const markers = missing.value.trim() ? missing.value.split(",").map((marker) => marker.trim()) : undefined;
    return { dataset_id: dataset.id, weight_column: weight.value || undefined, missing: markers };
  }

  earlier.hidden = true;
  errors.attempt(listUploads);
  return {
    element: card("1. Data", [earlier, discard], errors.element, zone.element, reading, doubts),
    value,
    name: () => dataset?.name,
  };
}
