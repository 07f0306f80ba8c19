// The merge dialog: a method that would be refused can't be chosen, and says why.

import { all, one, whenever } from "./dom.js";
import { get } from "./requests.js";

/** @type {Map<string, string>} */
let refused = new Map();
let askedAbout = "";
let isAsking = false;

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

/** A rehearsal takes a while, so there is one at a time, and another only once the task or its base has moved. */
async function askAboutMethods() {
  const methods = one("#merge[open] #methods");
  if (!methods) return;
  markMethods();
  const subject = `${one("#merge-form")?.getAttribute("action")} ${methods.dataset.base}`;
  if (isAsking || subject === askedAbout) return;
  isAsking = true;
  askedAbout = subject;
  refused = new Map(JSON.parse(await get(methods.dataset.asks ?? "").catch(() => "[]")));
  isAsking = false;
  await askAboutMethods();
}

export function startMerging() {
  whenever("opened", () => {
    // Git's configuration may have changed too.
    askedAbout = "";
    askAboutMethods();
  });
  whenever("updated", askAboutMethods);
}
