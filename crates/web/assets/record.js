// An agent's turns. The page says which actions each has, and this asks for those that an open one lacks.

import { all, around, on, one, parse, whenever } from "./dom.js";
import { isAtEnd, scrollToEnd } from "./live.js";
import { get, report } from "./requests.js";

/**
 * @typedef {object} TurnPlace
 * @property {string} id
 * @property {boolean} isOpen
 * @property {{ number: number, top: number }} [action] The first that is in sight, unless the turn is scrolled to its end.
 */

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

/**
 * @param {HTMLElement} action
 * @param {HTMLElement} steps
 */
const topWithin = (action, steps) => action.getBoundingClientRect().top - steps.getBoundingClientRect().top;

/**
 * @param {HTMLElement} turn
 * @returns {TurnPlace}
 */
export function placeInTurn(turn) {
  const place = { id: turn.id, isOpen: turn.hasAttribute("open") };
  const steps = /** @type {HTMLElement} */ (one(".steps", turn));
  if (!place.isOpen || isAtEnd(steps)) return place;
  const action = all(".action", steps).find((action) => topWithin(action, steps) + action.offsetHeight > 0);
  return { ...place, action: action && { number: Number(action.dataset.number), top: topWithin(action, steps) } };
}

/** @param {TurnPlace} place */
export async function returnToTurn({ id, isOpen, action }) {
  const turn = document.getElementById(id);
  if (!turn?.toggleAttribute("open", isOpen)) return;
  await fill(turn);
  const steps = /** @type {HTMLElement} */ (one(".steps", turn));
  if (!action) return scrollToEnd(steps);
  let earlier = one(".earlier button", steps);
  while (earlier && Number(earlier.dataset.last) >= action.number) {
    await showEarlier(earlier);
    earlier = one(".earlier button", steps);
  }
  const shown = one(`.action[data-number="${action.number}"]`, steps);
  if (shown) steps.scrollTop += topWithin(shown, steps) - action.top;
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
  on("click", ".earlier button", (button) => {
    around(button, ".steps")?.focus({ preventScroll: true });
    showEarlier(button).catch(report);
  });
}
