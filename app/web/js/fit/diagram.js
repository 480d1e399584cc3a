// Draws variables and their arcs as SVG.

import { svg } from "../dom.js";

const LONGEST_LABEL = 24;
const WIDE_FAMILY = 5;
const ruler = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font: "13px system-ui, sans-serif" });

function labelOf({ name, columns }) {
  const label = columns?.join(", ") ?? name;
  const letters = [...label];
  return letters.length > LONGEST_LABEL ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…` : label;
}

function layOut(graph, signal) {
  const worker = new Worker(new URL("layout-worker.js", import.meta.url), { type: "module" });
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => reject(new Error("These variables could not be laid out."));
    signal.addEventListener("abort", () => reject(signal.reason));
    worker.postMessage(graph);
  }).finally(() => worker.terminate());
}

/** A smooth line that starts and ends on the route, and takes its bends as control points. */
function curve([start, ...rest]) {
  const steps = rest.slice(0, -1).map((bend, step) => {
    const next = rest[step + 1];
    const end = step === rest.length - 2 ? next : { x: (bend.x + next.x) / 2, y: (bend.y + next.y) / 2 };
    return `Q${bend.x},${bend.y} ${end.x},${end.y}`;
  });
  return `M${start.x},${start.y}${steps.join("")}`;
}

export async function diagram(variables, onSelect, signal) {
  const numbers = new Map(variables.map(({ name }, number) => [name, number]));
  const arcs = variables.flatMap(({ parents }, child) =>
    parents.filter((parent) => numbers.has(parent)).map((parent) => [numbers.get(parent), child]),
  );
  const sizes = variables.map((variable) => ({ width: ruler.measureText(labelOf(variable)).width + 26, height: 30 }));
  // Many children side by side would be too wide to read, and stack well.
  const isWide = [...Map.groupBy(arcs, ([parent]) => parent).values()].some(({ length }) => length >= WIDE_FAMILY);
  const { width, height, boxes, routes } = await layOut({ sizes, arcs, direction: isWide ? "LR" : "TB" }, signal);

  function node(variable, number) {
    const { name, hidden, meta } = variable;
    const box = boxes[number];
    const description = `${name}${hidden ? " (hidden)" : ""}${typeof meta?.label === "string" ? `: ${meta.label}` : ""}`;
    return svg(
      "g",
      {
        class: hidden ? "node unobserved" : "node",
        transform: `translate(${box.x},${box.y})`,
        role: "button",
        // The search box reaches any variable of a large network with fewer keys.
        tabindex: variables.length > 40 ? -1 : 0,
        "data-name": name,
        "aria-label": description,
        onclick: () => onSelect(name),
        onkeydown: (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), onSelect(name)),
      },
      svg("title", {}, description),
      svg("rect", { x: -box.width / 2, y: -15, width: box.width, height: 30, rx: hidden ? 15 : 6 }),
      svg("text", {}, labelOf(variable)),
    );
  }
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "Variables and arcs" },
    svg("marker", arrow, svg("path", { d: "M0,0 8,4 0,8z" })),
    routes.map((route) => svg("path", { d: curve(route), "marker-end": "url(#arrow)" })),
    variables.map(node),
  );
}
