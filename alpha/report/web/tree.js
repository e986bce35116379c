// The tree as it stood after one iteration: a row for each node, and lines from parents to children.
"use strict";

const ROW = 26;
const MARGIN = 16;
// A deep tree is indented less, so that its steps can still be read.
const INDENT = { most: 18, inAll: 200 };

/** The nodes that exist by then, each parent before its children. */
function outline(nodes, iteration) {
  const [listed, waiting] = [[], [nodes[0]]];
  while (waiting.length) {
    listed.push(waiting.pop());
    waiting.push(...listed.at(-1).children.filter((child) => child.iteration <= iteration).reverse());
  }
  return listed;
}

function drawTree(element, listed, iteration) {
  const indent = Math.min(INDENT.most, INDENT.inAll / listed.reduce((most, node) => Math.max(most, node.level), 1));
  const places = new Map(listed.map((node, row) => [node.id, [MARGIN + node.level * indent, (row + 0.5) * ROW]]));
  const lines = (nodes) =>
    nodes
      .map((node) => {
        const [[x, y], [left, top]] = [places.get(node.id), places.get(node.parent)];
        const bend = Math.min(6, indent);
        return `M${left} ${top + 5}V${y - bend}q0 ${bend} ${bend} ${bend}H${x}`;
      })
      .join("");
  const below = listed.slice(1);
  element.replaceChildren(
    svg(
      "svg",
      { height: listed.length * ROW, "aria-hidden": true },
      svg("path", { d: lines(below) }),
      svg("path", { d: lines(below.filter((node) => node.chosen)), class: "chosen" }),
    ),
    html("div", { role: "none" }, listed.map((node) => drawRow(node, places.get(node.id)[0], iteration))),
  );
}

function drawRow(node, left, iteration) {
  const score = node.score ?? node.review?.score ?? null;
  const marks = [node.chosen && "chosen", node.iteration === iteration && "fresh"];
  const row = html(
    "div",
    { id: `row-${node.id}`, class: ["row", ...marks.filter(Boolean)].join(" "), role: "treeitem", "aria-level": node.level + 1 },
    html("i", {}),
    html("span", { class: "grow", title: title(node) }, html("small", {}, `#${node.id}`), " ", title(node)),
    html("span", { class: "badges" }, badges(node, true)),
    html("span", { class: "score" }, figure(score)),
    html("span", {}, figure(node.value)),
    html("span", {}, `${node.visits}`),
  );
  row.dataset.node = node.id;
  row.style.cssText = `padding-left: ${left - 5}px; --score: ${score ?? 0}`;
  return row;
}
