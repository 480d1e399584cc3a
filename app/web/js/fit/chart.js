// A uPlot chart that follows its container's width and the page's colours.

import { h } from "../dom.js";
import { tick } from "../format.js";

const FONT = "12px system-ui, sans-serif";

/** A canvas cannot read CSS variables, so an element resolves them, at every draw. */
export function colour(name) {
  const probe = document.head.appendChild(h("meta"));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function axis(settings) {
  const line = { stroke: () => colour("line"), width: 1 };
  const values = (_, splits) => splits.map((value) => (value == null ? "" : tick(value)));
  return { stroke: () => colour("muted"), font: FONT, labelFont: FONT, grid: line, ticks: line, values, ...settings };
}

export function chart({ label, height, x, ...options }, data, signal) {
  const element = h("div", { class: "chart", role: "img", "aria-label": label });
  const size = (_, labels) => 22 + 7 * Math.max(3, ...(labels ?? []).map((text) => text.length));
  const axes = [axis({ size: 30, labelSize: 18, ...x }), axis({ size })];
  const plain = { width: 300, height, axes, legend: { show: false }, cursor: { show: false } };
  const plot = new uPlot({ ...plain, ...options }, data, element);
  const resizes = new ResizeObserver(() => element.clientWidth && plot.setSize({ width: element.clientWidth, height }));
  resizes.observe(element);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => plot.redraw(), { signal });
  signal.addEventListener("abort", () => {
    resizes.disconnect();
    plot.destroy();
  });
  return { element, plot };
}
