// One fit: followed while it runs, and then its result.

import { post, read, remove } from "../api.js";
import { badge, h, note, replace, setTitle } from "../dom.js";
import { climbCard } from "../fit/climb.js";
import { downloads } from "../fit/downloads.js";
import { notices, progressFigures, resultFigures } from "../fit/figures.js";
import { networkCard } from "../fit/network.js";
import { centersCard, profilesCard } from "../fit/profiles.js";
import { sizesCard } from "../fit/sizes.js";
import { tablesCard } from "../fit/tables.js";
import { duration, moment, nameOf } from "../format.js";
import { errorArea, problemMessage } from "../problems.js";

export async function showFit(view, signal, id, size) {
  const path = `fits/${id}`;
  let job = await read(path, signal);
  setTitle(nameOf(job));

  const errors = errorArea();
  const [status, timing] = [h("span", { role: "status" }), note()];
  const actions = h("div", { class: "row" }, !job.finished_at && endingButtons(path, errors));
  const title = h("div", {}, h("div", { class: "row" }, h("h1", {}, nameOf(job)), status), timing);
  const summary = h("div", { class: "stack" });
  const climb = climbCard(path, signal);
  const pictures = h("div", { class: "columns" }, climb.element);
  replace(view, h("div", { class: "row spread" }, title, actions), errors.element, summary, pictures);

  for (;;) {
    if (status.textContent !== job.status) replace(status, badge(job.status));
    replace(timing, `Submitted ${moment(job.created_at)}`, job.started_at && ` · ${duration(job)}`);
    if (job.finished_at) break;
    replace(summary, progressFigures(job.progress));
    await climb.update(job);
    job = await read(path, signal, { Prefer: "wait=1" });
  }

  replace(actions, deleteButton(path, job, errors));
  if (job.status !== "succeeded") {
    const cancelled = h("p", { class: "message" }, "This fit was cancelled, and kept no model.");
    replace(summary, job.error ? problemMessage(job.error) : cancelled);
    pictures.hidden = !job.progress.iterations;
    return climb.update(job);
  }

  const query = size ? { candidate: size } : {};
  const part = (name) => read(`${path}/${name}?${new URLSearchParams(query)}`, signal);
  const [result, { cpts, gaussians = [] }] = await Promise.all([part("result"), part("cpts")]);
  const { model } = result;
  actions.prepend(downloads(path, job, model, query, errors));
  replace(summary, resultFigures(result), notices(result, id, size));
  if (result.candidates.length > 1) view.append(sizesCard(result.candidates, id, size, signal));
  if (model.type === "kmeans") {
    pictures.append(centersCard(gaussians[0]));
  } else {
    const byName = new Map([...cpts, ...gaussians].map((table) => [table.variable, table]));
    const tables = tablesCard(model.variables, byName, (name) => network.select(name));
    const network = networkCard(model, tables.select, signal);
    pictures.append(network.element);
    view.append(profilesCard(model.variables, byName) ?? "", tables.element);
  }
  await climb.update(job, result);
}

function endingButtons(path, errors) {
  const cancel = () => confirm("Cancel this fit? It will keep no model.") && post(`${path}/cancel`);
  return [
    errors.button("Stop and keep the best", () => post(`${path}/stop`)),
    errors.button("Cancel", cancel, { class: "danger" }),
  ];
}

function deleteButton(path, job, errors) {
  async function deleteFit() {
    if (!confirm(`Delete “${nameOf(job)}” for good?`)) return;
    await remove(path);
    location.hash = "#/";
  }
  return errors.button("Delete", deleteFit, { class: "danger" });
}
