// The tree as it stood after one iteration: a row for each node, and lines from parents to children.
"use strict";

const ROW = 26;
const MARGIN = 16;
const INDENT = 16;
const SHORTEST_FOLD = 4;

/**
 * Link the nodes, and give each a column. One child, the chosen or else the largest, stays in its parent's
 * column and is listed last. So a path is not indented however long it is, and n nodes need at most log n columns.
 */
function arrange(nodes) {
  nodes.forEach((node, id) => Object.assign(node, { id, children: [], size: 1, column: 0, level: 1 }));
  for (let node = nodes[data.chosen]; node; node = nodes[node.parent]) node.chosen = true;
  for (const node of nodes.slice(1).reverse()) {
    nodes[node.parent].size += node.size;
    nodes[node.parent].children.unshift(node);
  }
  for (const node of nodes) {
    const largest = node.children.reduce((a, b) => (b.size > a.size ? b : a), node.children[0]);
    const trunk = node.children.find((child) => child.chosen) ?? largest;
    node.children.sort((a, b) => (a === trunk) - (b === trunk));
    for (const child of node.children) Object.assign(child, { column: node.column + (child !== trunk), level: node.level + 1 });
  }
}

/** The nodes that exist by now, each parent before its children. */
function outline() {
  const [listed, waiting] = [[], [data.nodes[0]]];
  while (waiting.length) {
    listed.push(waiting.pop());
    waiting.push(...childrenOf(listed.at(-1)).reverse());
  }
  return listed;
}

/** The nodes of each row. A straight run, in which each node has one child and nothing happened, shares one. */
function fold(listed, staysOpen) {
  const plain = (node) =>
    node.id > 0 &&
    childrenOf(node).length === 1 &&
    childrenOf(node)[0].column === node.column &&
    childrenOf(data.nodes[node.parent]).length === 1 &&
    signs(node) === signs(childrenOf(node)[0]) &&
    !(isFresh(node) || isLost(node) || node === lastExpanded() || staysOpen(node));
  const runs = [];
  for (const node of listed) {
    if (plain(node) && runs.at(-1).plain) runs.at(-1).nodes.push(node);
    else runs.push({ plain: plain(node), nodes: [node] });
  }
  return runs.flatMap(({ nodes }) => (nodes.length >= SHORTEST_FOLD ? [nodes] : nodes.map((node) => [node])));
}

function drawTree(element, rows) {
  const left = (node) => MARGIN + node.column * INDENT;
  const middles = new Map(rows.flatMap((nodes, row) => nodes.map((node) => [node.id, (row + 0.5) * ROW])));
  const line = (node) => {
    const [parent, y] = [data.nodes[node.parent], middles.get(node.id)];
    const end = node.column === parent.column ? `V${y}` : `V${y - 6}q0 6 6 6H${left(node)}`;
    return `M${left(parent)} ${middles.get(parent.id)}${end}`;
  };
  const below = rows.slice(1).map(([first]) => first);
  const drawn = rows.map((nodes) => {
    const row = nodes.length > 1 ? drawFold(nodes) : drawRow(nodes[0]);
    Object.assign(row, { role: "treeitem", ariaLevel: nodes[0].level });
    row.classList.toggle("chosen", isChosen(nodes[0]));
    row.dataset.nodes = nodes.map((node) => node.id).join(" ");
    row.style.paddingLeft = `${left(nodes[0]) - 5}px`;
    return row;
  });
  element.replaceChildren(
    svg(
      "svg",
      { height: rows.length * ROW, "aria-hidden": true },
      svg("path", { d: below.map(line).join("") }),
      svg("path", { d: below.filter(isChosen).map(line).join(""), class: "chosen" }),
    ),
    html("div", { role: "none" }, drawn),
  );
}

const rowScore = (node) => node.score ?? node.review?.score ?? null;

function drawRow(node) {
  const reviewed = node.score === null && rowScore(node) !== null;
  const score = html("span", reviewed ? { class: "score review", title: "The review's score" } : { class: "score" }, figure(rowScore(node)));
  score.style.setProperty("--score", rowScore(node) ?? 0);
  const marks = [isFresh(node) && "fresh", node === lastExpanded() && "expanded"];
  return html(
    "div",
    { id: `row-${node.id}`, class: ["row", ...marks.filter(Boolean)].join(" ") },
    html("i", {}),
    html("span", { class: "grow", title: title(node) }, html("small", {}, `#${node.id}`), " ", title(node)),
    html("span", { class: "badges" }, drawBadges(node, true)),
    score,
    html("span", {}, figure(node.value)),
    html("span", {}, `${node.visits}`),
  );
}

function drawFold(nodes) {
  const [first, last] = [nodes[0], nodes.at(-1)];
  const steps = last.depth - data.nodes[first.parent].depth;
  const [lowest] = nodes.map(rowScore).filter(Boolean).sort((a, b) => a - b);
  return html(
    "div",
    { id: `fold-${first.id}`, class: "row fold", "aria-expanded": false, title: "Click to show these steps" },
    html("i", {}),
    html("span", { class: "grow" }, `${steps} steps `, html("small", {}, `#${first.id} to #${last.id}`)),
    html("span", { class: "badges" }, drawBadges(first, true)),
    html("span", { title: "The lowest score among them" }, lowest && `≥${lowest}`),
    html("span", {}),
    html("span", {}),
  );
}
