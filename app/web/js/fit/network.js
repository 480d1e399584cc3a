// The network's picture. A large one opens on the variables nearest the selected one.

import { card, choice, h, note, replace } from "../dom.js";
import { count, plural } from "../format.js";
import { errorArea } from "../problems.js";
import { diagram } from "./diagram.js";

const LARGE = 60;
const NEARBY = 14;
const ZOOM_STEP = 1.5;
const [READABLE, LARGEST] = [0.6, 2.5];

export function networkCard({ variables }, onSelect, signal) {
  const isLarge = variables.length > LARGE;
  const frame = h("div", { class: "diagram scroll" });
  const caption = note();
  const errors = errorArea();
  const everything = h("input", { type: "checkbox", checked: !isLarge, onchange: redraw });
  let [selected, scale, drawing] = [null, 1, new AbortController()];

  function redraw() {
    drawing.abort();
    drawing = new AbortController();
    const centre = selected ?? (variables.find(({ hidden }) => hidden) ?? variables[0]).name;
    const shown = everything.checked ? variables : nearest(variables, centre);
    const extent = everything.checked
      ? plural(shown.length, "variable")
      : `The ${shown.length} variables nearest ${centre}`;
    const hint = variables.some(({ hidden }) => hidden) ? " Hidden ones are round and dashed." : "";
    replace(caption, `${extent}.${hint} Choose one to see its table.`);
    frame.classList.toggle("tall", shown.length > 2 * NEARBY);
    replace(frame, note("Laying out…"));
    errors.attempt(async () => {
      replace(frame, await diagram(shown, pick, AbortSignal.any([signal, drawing.signal])));
      resize(READABLE);
      mark(centre);
    });
  }

  /** Never smaller than what fits the frame, and about the same centre. */
  function resize(wanted) {
    const picture = frame.querySelector("svg");
    if (!picture) return;
    const { width, height } = picture.viewBox.baseVal;
    const fitting = Math.min(1.1, (frame.offsetWidth - 2) / width, (frame.offsetHeight - 2) / height);
    const x = (frame.scrollLeft + frame.clientWidth / 2) / frame.scrollWidth;
    const y = (frame.scrollTop + frame.clientHeight / 2) / frame.scrollHeight;
    scale = Math.min(Math.max(fitting, wanted), LARGEST);
    picture.setAttribute("width", width * scale);
    picture.setAttribute("height", height * scale);
    frame.scrollTo(x * frame.scrollWidth - frame.clientWidth / 2, y * frame.scrollHeight - frame.clientHeight / 2);
  }

  /** Marks the selected variable, and scrolls the frame, but not the page, to `centre`. */
  function mark(centre) {
    for (const node of frame.querySelectorAll(".node")) {
      node.classList.toggle("selected", node.dataset.name === selected);
      if (node.dataset.name !== centre) continue;
      const [own, outer] = [node, frame].map((element) => element.getBoundingClientRect());
      frame.scrollBy((own.left + own.right - outer.left - outer.right) / 2, own.y - outer.y - outer.height / 2);
    }
  }

  function select(name) {
    selected = name;
    if (everything.checked) mark(name);
    else redraw();
  }

  function pick(name) {
    select(name);
    onSelect(name);
  }

  const zoomButton = (sign, label, factor) =>
    h("button", { "aria-label": label, onclick: () => resize(scale * factor) }, sign);
  const tools = [
    isLarge && choice(`All ${count(variables.length)}`, everything),
    zoomButton("−", "Zoom out", 1 / ZOOM_STEP),
    zoomButton("+", "Zoom in", ZOOM_STEP),
  ];
  addEventListener("resize", () => resize(scale), { signal });
  redraw();
  return { element: card("Network", tools, errors.element, frame, caption), select };
}

/** Breadth first, along arcs in either direction. */
function nearest(variables, centre) {
  const neighbours = new Map(variables.map(({ name, parents }) => [name, [...parents]]));
  for (const { name, parents } of variables) for (const parent of parents) neighbours.get(parent).push(name);
  const reached = new Set([centre]);
  for (const name of reached) for (const next of neighbours.get(name)) if (reached.size < NEARBY) reached.add(next);
  return variables.filter(({ name }) => reached.has(name));
}
