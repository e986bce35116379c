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

const figure = (value) => (value === null ? "–" : value.toFixed(2));
const caption = (step) => step.intent || step.code;
const title = (node) => node.steps.map(caption).join(", ") || "The first state";

/** Give each node its score, value, visits and review once that iteration had ended. Parents are listed first. */
function setFigures(listed, iteration) {
  for (const node of listed.toReversed()) {
    const [, score, value] = node.figures.findLast(([when]) => when <= iteration);
    const below = node.children.reduce((sum, child) => sum + (child.iteration <= iteration ? child.visits : 0), 0);
    Object.assign(node, { score, visits: below + (score !== null), review: null });
    node.value = typeof value === "string" ? data.nodes[value.slice(1)].value : value;
  }
  for (const { nodes, verdicts } of data.reviews.filter(({ after }) => after <= iteration))
    nodes.forEach((id, index) => (data.nodes[id].review = verdicts[index]));
}

/** What the restores and the audit found. A `brief` badge is only its sign. */
function badges({ audit, succeeds, lost, rollouts }, brief = false) {
  const badge = (kind, sign, words) =>
    html("span", { class: `badge ${kind}`, title: words, role: "img", "aria-label": words }, sign, !brief && ` ${words}`);
  const scored = audit && audit.score !== null;
  const evaluated = scored && `true score ${figure(audit.score)}`;
  return [
    lost && badge("bad", "!", "lost"),
    audit && !scored && badge("bad", "?", audit.error ? "the audit failed" : "not restored by the audit"),
    succeeds && badge("good", "✓", audit?.score ? evaluated : "leads to success"),
    succeeds === false && badge("bad", "✗", evaluated),
    succeeds === null && scored && !brief && badge("", "", `${evaluated} so far`),
    rollouts && !brief && badge("", "", `${rollouts.successes} of ${rollouts.rollouts} rollouts succeed`),
  ];
}
