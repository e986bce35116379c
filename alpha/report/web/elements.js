// The parts that the tree and the node share. Strings only ever become text nodes, never markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Scores arrive as text, already rounded.
const figure = (score) => score ?? "–";
const caption = (step) => step.intent || step.code;
const title = (node) => node.steps.map(caption).join(", ") || "The first state";
const link = (node) => html("a", { href: `#${node.id}` }, `#${node.id} ${title(node)}`);

// The slider's iteration. The page shows nothing that happened after it.
let now = data.iterations;
const atEnd = () => now === data.iterations;
const childrenOf = (node) => node.children.filter((child) => child.iteration <= now);
const expandedIn = (iteration) => data.nodes[data.sets[iteration - 1]?.parent];
const lastExpanded = () => expandedIn(now);
const isFresh = (node) => node.iteration === now;
const isLost = (node) => node.lostAt !== null && node.lostAt <= now;
const isChosen = (node) => Boolean(node.chosen) && atEnd();

/** Give each node its present score, value, visits and review. Parents are listed first. */
function setFigures(listed) {
  for (const node of listed.toReversed()) {
    const [, score, value] = node.figures.findLast(([when]) => when <= now);
    const below = childrenOf(node).reduce((sum, child) => sum + child.visits, 0);
    Object.assign(node, { score, visits: below + (score !== null), review: null });
    node.value = value?.startsWith("#") ? data.nodes[value.slice(1)].value : value;
  }
  for (const { nodes, verdicts } of data.reviews.filter(({ after }) => after <= now))
    nodes.forEach((id, index) => (data.nodes[id].review = verdicts[index]));
}

const LOST = { words: "not restored by the search", kind: "bad", sign: "!" };
const badgesOf = (node) => [...(isLost(node) ? [LOST] : []), ...(atEnd() ? node.badges : [])];
const signs = (node) => badgesOf(node).map(({ sign }) => sign).join("");

/** A `brief` badge is only its sign. */
function drawBadges(node, brief = false) {
  const draw = ({ words, kind, sign }) =>
    html("span", { class: `badge ${kind}`, title: words, role: "img", "aria-label": words }, sign, !brief && ` ${words}`);
  return badgesOf(node).filter(({ sign }) => sign || !brief).map(draw);
}
