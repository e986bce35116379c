// A task's page. The selected node is in the address, so that it can be linked to.
"use strict";

function start() {
  const { nodes } = data;
  const [tree, panel, slider, moment] = ["tree", "node", "iteration", "moment"].map((id) => document.getElementById(id));
  nodes.forEach((node, id) => {
    const parent = nodes[node.parent];
    Object.assign(node, { id, children: [], level: parent ? parent.level + 1 : 0 });
    parent?.children.push(node);
  });
  for (let node = nodes[data.chosen]; node; node = nodes[node.parent]) node.chosen = true;
  let listed, selected;

  const wanted = () => nodes[Number.parseInt(location.hash.slice(1))] ?? nodes[data.chosen] ?? nodes[0];
  const go = (node) => node && location.replace(`#${node.id}`);

  /** A node that does not exist yet is stood in for by its nearest ancestor that does. */
  function select() {
    selected = wanted();
    while (selected.iteration > slider.valueAsNumber) selected = nodes[selected.parent];
    const row = document.getElementById(`row-${selected.id}`);
    tree.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    row.ariaSelected = true;
    tree.setAttribute("aria-activedescendant", row.id);
    row.scrollIntoView({ block: "nearest" });
    const hadFocus = panel.contains(document.activeElement);
    drawNode(panel, selected, slider.valueAsNumber);
    if (hadFocus) panel.querySelector("[aria-current=true]")?.focus({ preventScroll: true });
  }

  function draw() {
    moment.value = slider.value;
    listed = outline(nodes, slider.valueAsNumber);
    setFigures(listed, slider.valueAsNumber);
    drawTree(tree, listed, slider.valueAsNumber);
    select();
  }

  const grown = () => selected.children.filter((child) => child.iteration <= slider.valueAsNumber);
  const moves = {
    ArrowUp: () => listed[listed.indexOf(selected) - 1],
    ArrowDown: () => listed[listed.indexOf(selected) + 1],
    ArrowLeft: () => nodes[selected.parent],
    ArrowRight: () => grown().find((child) => child.chosen) ?? grown()[0],
    Home: () => listed[0],
    End: () => listed.at(-1),
  };
  tree.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(moves, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(moves[event.key]());
    select();
  });
  tree.addEventListener("click", ({ target }) => go(nodes[target.closest(".row")?.dataset.node]));
  slider.addEventListener("input", draw);
  addEventListener("hashchange", select);
  draw();
  tree.focus({ preventScroll: true, focusVisible: false });
}

if (data.nodes.length) start();
