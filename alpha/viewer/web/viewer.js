// Shows the desktop with noVNC, and reports each input that noVNC sends to it, so that it can be recorded.
import keysyms from "./novnc/core/input/keysymdef.js";
import KeyTable from "./novnc/core/input/keysym.js";
import RFB from "./novnc/core/rfb.js";

const element = (id) => document.getElementById(id);
const address = (name) => `${location.origin.replace("http", "ws")}${location.pathname}${name}`;

// For each keysym, the character that it types, or else X's name for it.
const keys = new Map(Object.entries(KeyTable).map(([name, keysym]) => [keysym, name.replace("XK_", "")]));
for (let code = 0x20; code < 0x3100; code++) keys.set(keysyms.lookup(code), String.fromCodePoint(code));
const keyOf = (keysym) => (keysym >> 24 === 1 ? String.fromCodePoint(keysym & 0xffffff) : keys.get(keysym));

const control = new WebSocket(address("control"));
const send = (message) => control.readyState === WebSocket.OPEN && control.send(JSON.stringify(message));
let ended = false;

function report(name, describe) {
  const original = RFB.messages[name];
  RFB.messages[name] = (socket, ...values) => {
    send({ ...describe(...values), seconds: Date.now() / 1000 });
    original(socket, ...values);
  };
}
const key = (keysym, down) => ({ kind: "key", key: keyOf(keysym), down: Boolean(down) });
const pointer = (x, y, buttons) => {
  const { width, height } = element("desktop").querySelector("canvas");
  const within = (value, size) => Math.max(Math.min(Math.floor(value), size - 1), 0);
  return { kind: "pointer", at: [within(x, width), within(y, height)], buttons };
};
for (const name of ["keyEvent", "QEMUExtendedKeyEvent"]) report(name, key);
for (const name of ["pointerEvent", "extendedPointerEvent"]) report(name, pointer);

function end(status) {
  ended = true;
  element("status").textContent = status;
  for (const button of document.querySelectorAll("button")) button.disabled = true;
}

function show() {
  const desktop = new RFB(element("desktop"), address("vnc"));
  Object.assign(desktop, { scaleViewport: true, showDotCursor: true, qualityLevel: 9 });
  desktop.addEventListener("connect", () => {
    element("status").textContent = "Connected";
    desktop.focus();
  });
  desktop.addEventListener("disconnect", () => {
    if (!ended) element("status").textContent = "The desktop has disconnected. Reload the page, or finish.";
  });
}

control.addEventListener("open", show);
control.addEventListener("close", () => ended || end("The desktop has been closed."));
control.addEventListener("message", ({ data }) => {
  const { instruction, status } = JSON.parse(data);
  if (instruction) element("instruction").textContent = instruction;
  if (status) end(status);
});
element("finish").addEventListener("click", () => send({ kind: "leave", giving_up: false }));
element("give-up").addEventListener("click", () => send({ kind: "leave", giving_up: true }));
