// A task's page: the slider, the selected node and the folds.
"use strict";

// A tree of no more nodes than this starts unfolded.
const FEW_NODES = 40;
// The filter and the order of the list of tasks that the reader came from.
const list = asked.get("list") ?? "";

function linkToList() {
  const here = location.pathname.split("/").at(-1);
  for (const [rel, step] of Object.entries({ index: {}, prev: { before: here }, next: { after: here } })) {
    const query = queryOf({ ...Object.fromEntries(new URLSearchParams(list)), ...step });
    Object.assign(document.querySelector(`a[rel=${rel}]`), { href: `index.html?${query}`, hidden: false });
  }
}

function start() {
  const { nodes } = data;
  const [tree, panel, slider, folding] = ["tree", "node", "iteration", "folding"].map((id) => document.getElementById(id));
  // The ids of the nodes that the reader has taken out of their folds.
  const opened = new Set(history.state?.opened);
  const rowOf = (node) => document.getElementById(`row-${node?.id}`);
  const reveal = (node) => rowOf(node)?.scrollIntoView({ block: "nearest" });
  let listed, selected;

  function draw() {
    listed = outline();
    setFigures(listed);
    drawTree(tree, fold(listed, (node) => !folding.checked || node === selected || opened.has(node.id)));
    drawMoment();
    mark();
  }

  function mark() {
    tree.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
    rowOf(selected)?.setAttribute("aria-selected", true);
    tree.setAttribute("aria-activedescendant", rowOf(selected)?.id ?? "");
    const state = { opened: [...opened], folding: folding.checked };
    remember({ list, iteration: atEnd() ? "" : now }, selected ? `#${selected.id}` : location.hash, state);
  }

  /** The tree is drawn again only if it must be, since a large one takes a while. */
  function select(node, iteration = now) {
    const [hadFocus, changed] = [panel.contains(document.activeElement), iteration !== now || !listed];
    if (node !== selected) panel.scrollTop = 0;
    [selected, now, slider.value] = [node, iteration, iteration];
    if (changed || !rowOf(node)) draw();
    else mark();
    reveal(node);
    panel.replaceChildren(node ? drawNode(node) : drawMissing(location.hash));
    if (hadFocus) panel.querySelector("[aria-current=true]")?.focus({ preventScroll: true });
  }

  /** A node that the reader has picked stays out of its fold, so that rows do not move under the pointer. */
  function pick(node) {
    if (!node) return;
    opened.add(node.id);
    select(node);
  }

  function followAddress() {
    const number = new URLSearchParams(location.search).get("iteration") ?? "";
    const iteration = /^\d+$/.test(number) ? Math.min(number, data.iterations) : data.iterations;
    const usual = (iteration === data.iterations && nodes[data.chosen]) || expandedIn(iteration) || nodes[0];
    const node = location.hash ? nodes[/^#(\d+)$/.exec(location.hash)?.[1]] : usual;
    select(node, node?.iteration > iteration ? data.iterations : iteration);
  }

  const moves = {
    ArrowUp: () => listed[listed.indexOf(selected) - 1],
    ArrowDown: () => listed[listed.indexOf(selected) + 1],
    ArrowLeft: () => nodes[selected?.parent],
    ArrowRight: () => selected && childrenOf(selected).at(-1),
    Home: () => listed[0],
    End: () => listed.at(-1),
  };
  tree.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(moves, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    pick(moves[event.key]());
  });
  tree.addEventListener("click", ({ target }) => {
    const ids = target.closest(".row")?.dataset.nodes.split(" ").map(Number) ?? [];
    for (const id of ids) opened.add(id);
    pick(nodes[ids[0]]);
  });
  slider.addEventListener("input", () => {
    select(expandedIn(slider.valueAsNumber) ?? nodes[0], slider.valueAsNumber);
    const rows = listed.filter(isFresh);
    for (const node of [rows.at(-1), rows[0]]) reveal(node);
  });
  folding.addEventListener("change", () => {
    opened.clear();
    draw();
    reveal(selected);
  });
  addEventListener("hashchange", followAddress);

  arrange(nodes);
  folding.checked = history.state?.folding ?? nodes.length > FEW_NODES;
  followAddress();
  rowOf(selected)?.scrollIntoView({ block: "center" });
  tree.focus({ preventScroll: true, focusVisible: false });
}

/** Say what the slider's iteration did. */
function drawMoment() {
  const node = lastExpanded();
  const added = data.sets[now - 1]?.nodes.length;
  document.getElementById("moment").value = now;
  document
    .getElementById("expansion")
    .replaceChildren(...(node ? [`Added ${added} ${added === 1 ? "node" : "nodes"} below `, link(node)] : ["Before the search"]));
}

if (list) linkToList();
if (data.nodes.length) start();
