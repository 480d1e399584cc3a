// The likelihood of every restart by iteration, with the winner marked.

import { read } from "../api.js";
import { card, choice, h, note, replace } from "../dom.js";
import { count, plural, score } from "../format.js";
import { errorArea } from "../problems.js";
import { chart, colour } from "./chart.js";
import { Curves } from "./curves.js";

// A longer trace is tens of megabytes, and is fetched only on request.
const MANY_ITERATIONS = 1_000_000;
const TICKS = [0, 1, 3, 10, 30, 100, 300, 1e3, 1e4, 1e5, 1e6, 1e7];

export function climbCard(path, signal) {
  const curves = new Curves();
  let [cursor, wanted] = ["0", false];
  let latest, winner;
  let [rivals, otherSizes] = [[], []];

  const whole = h("input", { type: "checkbox", onchange: draw });
  const legend = h("div", { class: "row legend" });
  const waiting = h("div");
  const errors = errorArea();
  const { element, plot } = chart(
    {
      label: "Log-likelihood by iteration, a curve for each restart",
      height: 290,
      x: { label: "iteration", splits: (_, __, ___, max) => TICKS.filter((at) => at <= max), filter: (_, all) => all },
      scales: { x: { time: false, distr: 4, range: (_, low, high) => [low, high] } },
      series: [{}, { paths: () => null, points: { show: false } }],
      hooks: { draw: [paint] },
    },
    [[], []],
    signal,
  );
  element.hidden = true;

  // Restarts have lengths of their own, which uPlot's aligned series would pad. It gets their bounds alone.
  function draw() {
    const shown = [...otherSizes, ...rivals, winner].filter(Boolean);
    element.hidden = !shown.length;
    if (!shown.length) return;
    const longest = Math.max(1, ...shown.map(({ xs }) => xs.at(-1)));
    const top = Math.max(...shown.map(({ ys }) => Math.max(...ys)));
    const bottom = whole.checked ? Math.min(...shown.map(({ ys }) => Math.min(...ys))) : foothills(shown);
    plot.batch(() => {
      plot.setData(
        [
          [0, longest],
          [bottom, top],
        ],
        false,
      );
      const margin = (top - bottom) * 0.05 || 1;
      plot.setScale("x", { min: 0, max: longest * 1.1 });
      plot.setScale("y", { min: bottom - margin, max: top + margin });
    });
  }

  function paint({ ctx, bbox }) {
    const at = ({ xs, ys }, point) => [plot.valToPos(xs[point], "x", true), plot.valToPos(ys[point], "y", true)];
    function stroke(group, tone, width, opacity) {
      const ink = colour(tone);
      Object.assign(ctx, { strokeStyle: ink, fillStyle: ink, lineWidth: width * uPlot.pxRatio, globalAlpha: opacity });
      for (const curve of group) {
        ctx.beginPath();
        curve.xs.forEach((_, point) => ctx.lineTo(...at(curve, point)));
        ctx.stroke();
        ctx.beginPath();
        ctx.arc(...at(curve, curve.xs.length - 1), 1.8 * ctx.lineWidth, 0, 2 * Math.PI);
        ctx.fill();
      }
    }
    const opacity = (group) => Math.min(0.7, 2.5 / Math.sqrt(group.length));
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, bbox.top, bbox.width, bbox.height);
    ctx.clip();
    stroke(otherSizes, "faint", 1, opacity(otherSizes));
    stroke(rivals, "accent", 1, opacity(rivals));
    stroke(winner ? [winner] : [], "amber", 2.5, 1);
    ctx.restore();
  }

  function sort(result) {
    winner = result ? curves.byRestart.get(result.best_restart) : curves.leader;
    const sizes = new Map(result?.restarts.map(({ restart, candidate }) => [restart, candidate]));
    const others = curves.all.filter((curve) => curve !== winner);
    const isRival = (curve) => sizes.get(curve.restart) === sizes.get(winner?.restart);
    [rivals, otherSizes] = [others.filter(isRival), others.filter((curve) => !isRival(curve))];
    const key = (tone, text) => h("span", { "--tone": `var(--${tone})` }, text);
    replace(
      legend,
      winner && key("amber", `${result ? "Winner" : "Leading"}: restart ${winner.restart}, ${score(winner.ys.at(-1))}`),
      rivals.length > 0 && key("accent", plural(rivals.length, "other restart")),
      otherSizes.length > 0 && key("faint", `${count(otherSizes.length)} of other sizes`),
    );
  }

  async function update(job, result) {
    latest = [job, result];
    if (job.progress.iterations > MANY_ITERATIONS && cursor === "0" && !wanted) {
      if (!waiting.querySelector("button")) replace(waiting, errors.button("Load the long trace", loadAnyway));
      return;
    }
    const trace = await read(`${path}/trace?after=${cursor}`, signal);
    cursor = trace.cursor;
    trace.items.forEach((item) => curves.add(item));
    sort(result);
    replace(waiting, !winner && note(job.status === "queued" ? "Waiting for a worker…" : "Planning the inference…"));
    draw();
  }

  function loadAnyway() {
    wanted = true;
    // A running fit's next update fetches it.
    if (latest[0].finished_at) return update(...latest);
  }

  const content = [waiting, errors.element, element, legend];
  return { element: card("Log-likelihood", choice("Whole climb", whole), content), update };
}

/** Starts lie so far below the optima that they would flatten them. This floor still shows where each curve ends. */
function foothills(curves) {
  const early = curves.map(({ ys }) => ys[ys.length > 4 ? 1 : 0]).sort((a, b) => a - b);
  return Math.min(early[Math.floor(early.length / 4)], ...curves.map(({ ys }) => ys.at(-1)));
}
