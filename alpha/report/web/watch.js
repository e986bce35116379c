// Under `alpha report --watch`, reload the page when it is outdated, and return to the reader's place.
"use strict";

const POLL_MS = 1000;
// How long the reader must have left the page alone.
const IDLE_MS = 1500;

const pageName = location.pathname.split("/").at(-1) || "index.html";
const scrollers = [document.scrollingElement, ...document.querySelectorAll("#tree, #node, .checks, h1")];
const topOf = (element) => element.getBoundingClientRect().top;
const folds = () => [...document.querySelectorAll("details")];
let lastActive = -Infinity;
let pressed = false;

function poll() {
  const script = Object.assign(document.createElement("script"), { src: `versions.js?${Date.now()}` });
  document.head.append(script);
  script.addEventListener("load", () => script.remove());
}

/** Called by versions.js. */
function noticeVersions({ watching, running, versions }) {
  const outdated = pageName in versions && versions[pageName] !== document.body.dataset.version;
  const selecting = !getSelection().isCollapsed;
  const busy = pressed || selecting || performance.now() - lastActive < IDLE_MS || document.querySelector(":is(select:open)");
  const words = selecting ? "paused while text is selected" : running ? "live" : "waiting for the run to be resumed";
  Object.assign(document.getElementById("live"), { hidden: !watching && !outdated, textContent: words });
  if (outdated && !busy) reload();
  else if (watching || outdated) setTimeout(poll, POLL_MS);
}

/** New rows may come above the reader's place, so it is given by a row as well as by a distance. */
function placeIn(scroller) {
  const rows = scroller.scrollTop ? [...scroller.querySelectorAll("[role=treeitem], tr[id]:not([hidden])")] : [];
  const row = rows.find((each) => topOf(each) >= Math.max(topOf(scroller), 0));
  return { scrollTop: scroller.scrollTop, row: row?.id, top: row && topOf(row) };
}

function reload() {
  saveAddress();
  const { id, selectionStart, selectionEnd } = document.activeElement;
  const open = folds().map((fold) => fold.open);
  const place = { scrolls: scrollers.map(placeIn), open, focus: id, caret: [selectionStart, selectionEnd] };
  history.scrollRestoration = "manual";
  history.replaceState({ ...history.state, place }, "");
  location.reload();
}

function returnTo({ scrolls, open, focus, caret }) {
  folds().forEach((fold, index) => (fold.open = open[index] ?? fold.open));
  const focused = document.getElementById(focus || null);
  focused?.focus({ preventScroll: true, focusVisible: false });
  if (focused?.type === "search") focused.setSelectionRange(...caret);
  scrollers.forEach((scroller, index) => {
    const { scrollTop = 0, row, top } = scrolls[index] ?? {};
    const anchor = document.getElementById(row);
    scroller.scrollTop = scrollTop;
    if (anchor && !anchor.hidden) scroller.scrollTop += topOf(anchor) - top;
  });
  history.replaceState({ ...history.state, place: null }, "");
  addEventListener("load", () => setTimeout(() => (history.scrollRestoration = "auto")));
}

for (const type of ["keydown", "wheel", "pointerdown", "pointermove", "pointerup", "input"]) {
  const noteActivity = ({ buttons }) => {
    pressed = Boolean(buttons);
    if (type !== "pointermove") lastActive = performance.now();
  };
  addEventListener(type, noteActivity, { capture: true, passive: true });
}
if (history.state?.place) returnTo(history.state.place);
poll();
