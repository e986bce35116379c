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

// A VM is sent the key's place, and reads it as a US keyboard's. These are the rows, by their first scancodes.
const ROWS = [
  [0x02, "1234567890-=", "!@#$%^&*()_+"],
  [0x10, "qwertyuiop[]", "QWERTYUIOP{}"],
  [0x1e, "asdfghjkl;'`", 'ASDFGHJKL:"~'],
  [0x2b, "\\zxcvbnm,./", "|ZXCVBNM<>?"],
];
let shifted = false;
let capsLock = false;

function onUsKeyboard(keysym, down, scancode) {
  if (keyOf(keysym)?.startsWith("Shift_")) shifted = down;
  if (keyOf(keysym) === "Caps_Lock" && down) capsLock = !capsLock;
  const [first, plain, withShift] = ROWS.find(([first, keys]) => keys[scancode - first]) ?? [];
  if (!first) return keysym;
  const upper = Boolean(shifted) !== (capsLock && /[a-z]/.test(plain[scancode - first]));
  return (upper ? withShift : plain).charCodeAt(scancode - first);
}

const control = new WebSocket(address("control"));
const send = (message) => control.readyState === WebSocket.OPEN && control.send(JSON.stringify(message));
let ended = false;

const original = { ...RFB.messages };
const record = (event) => send({ ...event, seconds: Date.now() / 1000 });

/** Any key but a modifier is released at once. So it repeats as often as it is recorded, and no more. */
function press(key, down, sendKey) {
  const modifier = /^(Shift|Control|Alt|Meta|Super|ISO_Level3)_/.test(key);
  for (const edge of modifier ? [Boolean(down)] : down ? [true, false] : []) {
    record({ kind: "key", key, down: edge });
    sendKey(Number(edge));
  }
}

RFB.messages.keyEvent = (socket, keysym, down) => {
  // The keysym already says whether a letter is a capital, and a lock on the desktop would invert that.
  if (keyOf(keysym) !== "Caps_Lock") press(keyOf(keysym), down, (edge) => original.keyEvent(socket, keysym, edge));
};
RFB.messages.QEMUExtendedKeyEvent = (socket, keysym, down, scancode) => {
  const key = keyOf(onUsKeyboard(keysym, down, scancode));
  press(key, down, (edge) => original.QEMUExtendedKeyEvent(socket, keysym, edge, scancode));
};
for (const name of ["pointerEvent", "extendedPointerEvent"]) {
  RFB.messages[name] = (socket, x, y, buttons) => {
    const { width, height } = element("desktop").querySelector("canvas");
    const within = (value, size) => Math.max(Math.min(Math.floor(value), size - 1), 0);
    record({ kind: "pointer", at: [within(x, width), within(y, height)], buttons });
    original[name](socket, x, y, buttons);
  };
}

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
