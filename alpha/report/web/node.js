// One node: its steps on their screens, the siblings that it was judged with, and what was tried from it.
"use strict";

const MOST_LINKS = 8;

function drawNode(node) {
  const known = data.sets.filter((set) => (set.iteration ?? data.iterations) <= now);
  const own = known.filter((set) => set.nodes.includes(node.id));
  const screens = [data.nodes[node.parent]?.screen, ...node.steps.map((step) => step.screen)];
  const unchanged = JSON.stringify(screens.at(-2)) === JSON.stringify(node.screen);
  const facts = [
    scoreInWords(node),
    node.review && `review's score ${figure(node.review.score)}`,
    `value ${figure(node.value)}`,
    `visits ${node.visits}`,
    `depth ${node.depth}`,
  ];
  return html(
    "div",
    {},
    html("h2", {}, html("small", {}, `#${node.id}`), " ", title(node)),
    html("p", { class: "facts" }, drawBadges(node), facts.filter(Boolean).map((fact) => html("span", {}, fact))),
    atEnd() && [drawSuccesses(node), node.auditError && html("p", { class: "notice" }, node.auditError)],
    html(
      "div",
      { class: "screens" },
      node.steps.map((step, index) => pictured(screens[index], step, ["Before ", html("code", {}, step.code)])),
      unchanged
        ? html("p", { class: "unchanged quiet" }, "The screen stayed the same.")
        : pictured(node.screen, null, node.steps.length ? "Afterwards" : "After the reset"),
    ),
    node.steps.map(drawOutputs),
    node.steps.map(({ reasoning }) => reasoning && drawText("The agent's reasoning", reasoning)),
    data.open &&
      html("p", { class: "quiet" }, "To use this desktop: ", html("code", { class: "command" }, `${data.open} ${node.id}`)),
    node.steps.map(({ note }) => note && html("p", {}, html("b", {}, "Noted: "), note)),
    node.steps.map(({ summary }) => summary && html("p", {}, html("b", {}, "Summed up: "), summary)),
    node.steps.some(({ doubt }) => doubt) && html("p", { class: "notice" }, "The policy suspected that the path had gone wrong."),
    data.reviews.filter((each) => each.after <= now && each.nodes.includes(node.id)).map((each) => drawReview(each, node)),
    own.map((set) => drawCheck(node, set.verdicts[set.nodes.indexOf(node.id)])),
    own.map((set) => drawSet(set.iteration ? "With its siblings" : "Among the whole paths", set, node)),
    known.filter((set) => set.parent === node.id && set.iteration).map((set) => drawSet("Tried from here", set, node)),
  );
}

function drawMissing(hash) {
  const words = `There is no node ${hash}. This task's nodes are #0 to #${data.nodes.length - 1}.`;
  return html("p", { class: "notice", role: "alert" }, words);
}

/** Later verdicts may correct the judge's score, or refute it. */
function scoreInWords({ judged, score }) {
  if (judged === null) return null;
  if (score === null) return `judge's score ${judged}, refuted by its children's`;
  return `judge's score ${judged}${score === judged ? "" : `, corrected to ${score}`}`;
}

/** Links to the nodes that succeeded in the audit: those below this one or, if it was submitted, all. */
function drawSuccesses(node) {
  const isBelow = (id) => {
    while (id > node.id) id = data.nodes[id].parent;
    return id === node.id;
  };
  if (data.successes.includes(node.id)) return null;
  const ids = data.successes.filter((id) => node.id === data.chosen || isBelow(id));
  const links = ids.slice(0, MOST_LINKS).map((id) => [" ", html("a", { href: `#${id}` }, `#${id}`)]);
  const more = ids.length > MOST_LINKS && ` and ${ids.length - MOST_LINKS} more`;
  return ids.length && html("p", { class: "successes" }, "Succeeded in the audit:", links, more);
}

const FINDINGS = { true: "Met: ", false: "Not met: ", null: "Unknown: " };

function drawText(heading, text) {
  return html("div", { class: "output" }, html("small", {}, heading), html("pre", {}, text));
}

function drawOutputs(step) {
  return step.outputs.map(({ outcome, text }) => drawText(`Output, ${outcome}`, text || "(nothing)"));
}

/** What the judge found out about a done or fail, and the steps that it took for that. */
function drawCheck(node, { conditions, steps }) {
  if (!conditions.length && !steps.length) return null;
  const screens = [node.screen, ...steps.map((step) => step.screen)];
  const condition = ({ text, met, evidence }) =>
    html("li", {}, html("b", {}, FINDINGS[met]), text, html("p", { class: "quiet" }, evidence));
  const taken = (step, index) =>
    step.outputs.length
      ? html("div", { class: "program" }, html("code", {}, step.code), drawOutputs(step))
      : pictured(screens[index], step, html("span", {}, step.intent, " ", html("code", {}, step.code)));
  const changed = screens.length > 1 && screens.at(-1).digest !== screens.at(-2).digest;
  return html(
    "section",
    { class: "check" },
    html("h3", {}, "The judge's check", html("small", {}, `steps on a copy ${steps.length}`)),
    html("ul", {}, conditions.map(condition)),
    html("div", { class: "screens" }, steps.map(taken), changed && pictured(screens.at(-1), null, "Afterwards, on the copy")),
  );
}

function drawHeading(heading, when, { calls, tokens, cost }) {
  const spent = [
    when,
    `model calls ${calls}`,
    tokens && `tokens ${tokens.toLocaleString("en")}`,
    `cost ${cost}`,
  ];
  return html("h3", {}, heading, html("small", {}, spent.filter(Boolean).join(" · ")));
}

function drawUnusable({ role, problem, reply }) {
  return html("details", {}, html("summary", {}, `An unusable reply of the ${role}: ${problem}`), html("pre", {}, reply));
}

/** The judge's scores for whether the path was still sound, along one stretch. */
function drawReview(review, selected) {
  const line = (id, index) => {
    const { score, reason } = review.verdicts[index];
    const step = html(id === selected.id ? "b" : "span", {}, link(data.nodes[id]));
    return html("li", {}, html("strong", {}, figure(score)), " ", step, " ", reason);
  };
  return html(
    "section",
    {},
    drawHeading("Is the path still sound?", `after iteration ${review.after}`, review),
    html("ul", {}, review.nodes.map(line)),
    review.unusable.map(drawUnusable),
  );
}

function drawSet(heading, set, selected) {
  const { nodes, scoresSteps } = data;
  const { reflection, anchor, duplicates, dropped, unusable } = set;
  const card = (id, index) => {
    const [node, { score, reason }] = [nodes[id], set.verdicts[index]];
    const corrected = set.iteration && node.score !== score;
    const unscored = scoresSteps || !set.iteration ? "unscored" : "";
    return html(
      "a",
      { class: "card", href: `#${id}`, "aria-current": node === selected },
      drawScreen(node.screen),
      html("p", {}, html("strong", {}, corrected ? figure(node.score) : (score ?? unscored)), html("small", {}, `#${id}`), " ", title(node)),
      corrected && html("p", { class: "correction" }, scoreInWords(node)),
      html("p", { class: "badges" }, drawBadges(node)),
      html("p", { class: "reason quiet" }, reason),
    );
  };
  const rings = set.nodes.flatMap((id) => nodes[id].steps[0].marks.map((points) => ({ points, label: `${id}` })));
  const before = nodes[set.parent].screen;
  const warnings = reflection && ["stagnant", "infeasible"].filter((flag) => reflection[flag]);
  const kind = reflection?.age ? "An earlier reflection, repeated" : "Reflection";
  const duplicate = ([first, ...more]) =>
    html(
      "li",
      { title: first.code },
      caption(first),
      more.length && ` ×${more.length + 1}`,
      html("small", {}, ` same as ${first.of === null ? "an earlier step" : `#${first.of}`}${first.merged ? ", by its result" : ""}`),
    );
  const alike = Map.groupBy(duplicates, (each) => `${each.of} ${caption(each)}`);
  return html(
    "section",
    {},
    drawHeading(heading, set.iteration && `iteration ${set.iteration}`, set),
    reflection &&
      html("blockquote", {}, html("b", {}, [kind, ...warnings].join(", "), ": "), reflection.advice),
    html(
      "div",
      { class: "cards" },
      set.iteration && rings.length && before.digest && html("div", { class: "before quiet" }, drawScreen(before, rings), "Before, with each node's click"),
      set.nodes.map(card),
    ),
    !set.nodes.length && html("p", { class: "quiet" }, "It gave no child."),
    anchor && html("p", {}, html("b", {}, `The parent, as the anchor: ${figure(anchor.score)} `), anchor.reason),
    duplicates.length && [
      html("h4", {}, "Dropped as duplicates"),
      html("ul", {}, [...alike.values()].map(duplicate)),
    ],
    dropped.length && [
      html("h4", {}, "Dropped, as no desktop could take them"),
      html("ul", {}, dropped.map((each) => html("li", {}, caption(each), html("small", {}, ` ${each.problem}`)))),
    ],
    set.failures.map(({ problem, traceback }) =>
      html("details", {}, html("summary", {}, `A sample failed: ${problem}`), html("pre", {}, traceback)),
    ),
    unusable.map(drawUnusable),
  );
}

const address = (screen) => `${data.screenshots}/${screen.digest}.png`;

function pictured(screen, step, words) {
  const whole = screen.digest && html("a", { href: address(screen) }, "Full size");
  const rings = step?.marks.map((points) => ({ points }));
  return html("figure", {}, drawScreen(screen, rings), html("figcaption", {}, html("span", { class: "grow" }, words), whole));
}

/** A screenshot, with a ring where each action on it landed, and a line along a drag. */
function drawScreen(screen, rings = []) {
  if (!screen.digest) return html("div", { class: "screen words" }, screen.words);
  const [width, height] = screen.size;
  const view = data.view ?? [0, 0, width, height];
  const unit = view[2] / 45;
  const ring = ({ points, label }, index) => {
    const [x, y] = points.at(-1);
    // Towards the middle, and at two heights in turn, since siblings often click side by side.
    const offset = (y < view[1] + view[3] / 2 ? 1 : -1) * (index % 2 ? 5 : 2.6) * unit;
    return [
      points.length > 1 && svg("polyline", { points: points.join(" ") }),
      svg("circle", { cx: x, cy: y, r: unit }),
      label && svg("text", { x, y: y + offset, "font-size": 2.6 * unit }, label),
    ];
  };
  return svg(
    "svg",
    { class: "screen", viewBox: view.join(" "), role: "img", "aria-label": "The screen" },
    svg("image", { href: address(screen), width, height }),
    rings.map(ring),
  );
}
