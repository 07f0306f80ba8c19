// The merge dialog: a method that would be refused can't be chosen, and says why.

import { all, one, whenever } from "./dom.js";
import { get } from "./requests.js";

/** @type {Map<string, string>} */
let refused = new Map();

function markMethods() {
  const choices = /** @type {HTMLInputElement[]} */ (all("#methods input"));
  for (const choice of choices) {
    const reason = refused.get(choice.value);
    choice.disabled = reason !== undefined;
    choice.parentElement?.querySelector("em")?.replaceChildren(reason ? `Not possible: ${reason}.` : "");
  }
  // No other is chosen in its place, since the owner may be about to press the button.
  for (const choice of choices) {
    if (choice.disabled) choice.checked = false;
    choice.required = true;
  }
}

async function askAboutMethods() {
  const address = one("#merge[open] #methods")?.dataset.asks;
  if (!address) return;
  markMethods();
  refused = new Map(JSON.parse(await get(address).catch(() => "[]")));
  markMethods();
}

export function startMerging() {
  whenever("opened", askAboutMethods);
  whenever("updated", askAboutMethods);
}
