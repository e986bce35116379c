// Runs in every frame before the page's own scripts.
(rules) => {
  const matches = (patterns, text) => patterns.some((pattern) => new RegExp(pattern, "i").test(text));

  // Printing would cover the page with a dialog that no screenshot shows.
  window.print = () => {};

  // A shadow root hides its changes and its focus from the document, and a closed one hides itself too.
  const roots = new WeakMap();
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    roots.set(this, root);
    watcher.observe(root, everything);
    return root;
  };

  // Whether the page is at rest.
  const SHORT_MS = 1000;
  const { setTimeout: later, clearTimeout: cancel } = window;
  const timers = new Set();
  let changes = 0;
  window.setTimeout = (job, ms, ...rest) => {
    const id = later(job, ms, ...rest);
    if (!(ms > SHORT_MS)) {
      timers.add(id);
      later(() => timers.delete(id), ms);
    }
    return id;
  };
  window.clearTimeout = (id) => {
    timers.delete(id);
    cancel(id);
  };
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  const watcher = new MutationObserver(() => changes++);
  watcher.observe(document, everything);
  addEventListener("scroll", () => changes++, true);
  const ending = (animation) =>
    animation.playState === "running" && animation.effect.getComputedTiming().endTime < Infinity;
  const focusIn = (root) => {
    const element = root.activeElement;
    const inner = element && (roots.get(element) ?? element.shadowRoot ?? element.contentDocument);
    return (inner && focusIn(inner)) ?? element;
  };
  const hasPopup = (element) =>
    element?.matches(":is(input, select):is(:open)") && getComputedStyle(element).appearance !== "base-select";
  window.__alphaQuiet = async (ms) => {
    const before = changes;
    await new Promise((resolve) => later(resolve, ms));
    const loaded = document.readyState === "complete";
    const quiet = loaded && changes === before && !timers.size && !document.getAnimations().some(ending);
    return { quiet, picker: hasPopup(focusIn(document)) };
  };

  // Denied controls. These listeners come first, so the page never hears of the event.
  const CONTROL = "a, button, input, label, option, summary, [onclick], [role=button], [role=link], [role^=menuitem]";
  const words = (element) => {
    const inside = [element, ...element.querySelectorAll("[alt], [aria-label], [title]")];
    const labels = inside.flatMap((each) => ["alt", "aria-label", "title"].map((name) => each.getAttribute(name)));
    const pressable = element.matches("[type=button], [type=reset], [type=submit]");
    const captions = [...(element.labels ?? [])].map((label) => label.textContent);
    return [element.textContent, pressable && element.value, ...labels, ...captions].filter(Boolean).join(" ");
  };
  const ownText = (element) =>
    [...element.childNodes].map((node) => (node.nodeType === Node.TEXT_NODE ? node.data : "")).join(" ");
  const guard = (event) => {
    if (event.key && !["Enter", " "].includes(event.key)) return;
    const path = event.submitter ? [event.submitter] : event.composedPath().filter((node) => node.matches);
    const control = path.find((element) => element.matches(CONTROL));
    const text = control ? words(control) : path.length ? ownText(path[0]) : "";
    if (matches(rules.labels, text.replace(/\s+/g, " "))) {
      event.preventDefault();
      event.stopImmediatePropagation();
      __alphaNotice(rules.action);
    }
  };
  const EVENTS = "pointerdown pointerup mousedown mouseup click auxclick dblclick keydown keypress keyup submit";
  if (rules.labels.length) EVENTS.split(" ").forEach((type) => addEventListener(type, guard, true));

  // An option is chosen in a popup, whose events never come here. So a denied choice is undone.
  const chosen = new WeakMap();
  const guardChoice = (event) => {
    const [select] = event.composedPath();
    if (select.localName !== "select" || select.multiple) return;
    const [option] = select.selectedOptions;
    const changed = event.type === "input" && chosen.has(select);
    if (changed && option && matches(rules.labels, option.label)) {
      select.selectedIndex = chosen.get(select);
      event.stopImmediatePropagation();
      const stop = (change) => change.stopImmediatePropagation();
      select.getRootNode().addEventListener("change", stop, { capture: true, once: true });
      __alphaNotice(rules.action);
    }
    chosen.set(select, select.selectedIndex);
  };
  if (rules.labels.length) ["keydown", "pointerdown", "input"].forEach((type) => addEventListener(type, guardChoice, true));

  // Chromium cannot pause a socket's handshake, as it does other requests.
  if (rules.addresses.length) {
    window.WebSocket = class extends WebSocket {
      constructor(address, protocols) {
        if (matches(rules.addresses, unescape(new URL(address, location).href))) {
          __alphaNotice(rules.address);
          throw new DOMException(rules.address, "SecurityError");
        }
        super(address, protocols);
      }
    };
  }
}
