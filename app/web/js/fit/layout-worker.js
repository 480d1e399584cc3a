// Lays out a graph away from the page's thread: a large one takes seconds.

import { Graph, layout } from "../../vendor/dagre/dagre.esm.js";

const LARGE = 150;

onmessage = ({ data: { sizes, arcs, direction } }) => {
  const ranker = sizes.length > LARGE ? "tight-tree" : "network-simplex";
  const graph = new Graph().setGraph({ rankdir: direction, ranker, nodesep: 14, ranksep: 48, marginx: 6, marginy: 6 });
  sizes.forEach((size, node) => graph.setNode(String(node), size));
  // Reversed, because dagre then puts siblings in the order of the model.
  for (const [from, to] of arcs.toReversed()) graph.setEdge(String(from), String(to), {});
  layout(graph);
  const { width, height } = graph.graph();
  const routes = arcs.map(([from, to]) => graph.edge(String(from), String(to)).points);
  postMessage({ width, height, boxes: sizes.map((_, node) => graph.node(String(node))), routes });
};
