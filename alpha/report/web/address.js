// What the reader is looking at is kept in the address, so that it survives Back and can be linked to.
"use strict";

const asked = new URLSearchParams(location.search);
let unsaved = null;

const queryOf = (parameters) => new URLSearchParams(Object.entries(parameters).filter(([, value]) => value !== ""));

/** Empty parameters are left out. `state` is what a reload needs, but a link does not. */
function remember(parameters, hash = "", state = null) {
  const query = queryOf(parameters);
  // Browsers limit how often the address may change, and a slider or a held key would pass that limit.
  if (!unsaved) setTimeout(saveAddress, 300);
  unsaved = { state, url: `${location.pathname}${query.size ? "?" : ""}${query}${hash}` };
}

function saveAddress() {
  if (unsaved) history.replaceState(unsaved.state, "", unsaved.url);
  unsaved = null;
}

addEventListener("click", saveAddress, { capture: true });
