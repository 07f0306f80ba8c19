// An agent's turns. The page says which actions each has, and this asks for those that an open one lacks.

import { all, around, on, one, parse, whenever } from "./dom.js";
import { isAtEnd, scrollToEnd } from "./live.js";
import { get, report } from "./requests.js";

const busy = new WeakSet();
let newest = one(".turn");

/**
 * How many of each turn's actions are on the page, by the number of the last.
 * @type {WeakMap<HTMLElement, number>}
 */
const shownUpTo = new WeakMap();

/**
 * @param {number | string | undefined} first
 * @param {number | string | undefined} last
 */
async function fetchActions(first, last) {
  return parse(await get(`${one("#record")?.dataset.actions}&first=${first}&last=${last}`));
}

/** @param {HTMLElement} turn */
async function fill(turn) {
  const steps = /** @type {HTMLElement} */ (one(".steps", turn));
  const first = (shownUpTo.get(turn) ?? Number(turn.dataset.first) - 1) + 1;
  const last = Number(turn.dataset.last);
  if (!turn.hasAttribute("open") || busy.has(turn) || first > last) return;
  busy.add(turn);
  try {
    const actions = await fetchActions(first, last);
    const isFollowing = turn === one(".turn") && isAtEnd(steps);
    steps.append(actions);
    shownUpTo.set(turn, last);
    if (isFollowing) scrollToEnd(steps);
  } finally {
    busy.delete(turn);
  }
  await fill(turn);
}

/** @param {HTMLElement} button */
async function showEarlier(button) {
  const steps = /** @type {HTMLElement} */ (around(button, ".steps"));
  const actions = await fetchActions(button.dataset.first, button.dataset.last);
  if (!button.isConnected) return;
  const next = /** @type {HTMLElement | null} */ (button.parentElement?.nextElementSibling ?? null);
  const top = next?.getBoundingClientRect().top ?? 0;
  button.parentElement?.replaceWith(actions);
  steps.scrollTop += (next?.getBoundingClientRect().top ?? 0) - top;
  steps.focus({ preventScroll: true });
}

/** A turn is folded once it is past, unless the owner is reading it. */
function foldPastTurn() {
  const past = newest;
  newest = one(".turn");
  if (!past || past === newest) return;
  const selection = getSelection();
  const hasSelection = selection?.isCollapsed === false && past.contains(selection.anchorNode);
  const steps = /** @type {HTMLElement} */ (one(".steps", past));
  if (isAtEnd(steps) && !hasSelection && !past.contains(document.activeElement)) past.removeAttribute("open");
}

export function startRecord() {
  if (!one("#record")) return;
  for (const steps of all(".steps[data-has-up-to]")) {
    shownUpTo.set(/** @type {HTMLElement} */ (steps.parentElement), Number(steps.dataset.hasUpTo));
    scrollToEnd(steps);
  }
  whenever("updated", foldPastTurn);
  // The update itself says so if Postern has gone, and the next one tries again.
  whenever("updated", () => Promise.allSettled(all(".turn").map(fill)));
  document.addEventListener("toggle", () => Promise.all(all(".turn").map(fill)).catch(report), { capture: true });
  on("click", ".earlier button", (button) => showEarlier(button).catch(report));
}
