// Asking Postern, and showing the owner when that fails.

import { make, one, parse } from "./dom.js";

/** @typedef {{ next: "update" | "say" | "show" | "go" | "go_keeping_drafts" | "failure", with: string }} Done */

const GONE = [
  "Postern isn't answering this page.",
  "If you stopped it, run “postern review” again and open the address that it prints. Copy any unsent text first.",
];

/** A request that failed, with the sentence to show for it. */
export class Failure extends Error {
  /** @param {string} [html] Postern's own account, if it gave one. */
  constructor(html = "") {
    super("a request failed");
    const [what, next] = GONE.map((words) => make("p", "", words));
    this.element = one("main .failure", parse(html)) ?? make("div", "failure", what, next);
  }
}

/**
 * @param {string} address Relative to this repository's pages.
 * @param {RequestInit} [options]
 */
export async function get(address, options) {
  let response, text;
  try {
    response = await fetch(new URL(address, `${location.origin}${document.body.dataset.root}/`), options);
    text = await response.text();
  } catch {
    throw new Failure();
  }
  if (!response.ok) throw new Failure(text);
  return text;
}

/**
 * @param {string} address
 * @param {URLSearchParams} [body]
 * @returns {Promise<Done>}
 */
export async function post(address, body) {
  /** @type {Done} */
  const done = JSON.parse(await get(address, { method: "POST", body, keepalive: !body }));
  if (done.next === "failure") throw new Failure(`<main>${done.with}</main>`);
  return done;
}

/**
 * Shows a failure in `place` or, with none, over the page until it is dismissed.
 * @param {unknown} error
 * @param {HTMLElement | null} [place]
 */
export function report(error, place) {
  if (!(error instanceof Failure)) throw error;
  if (place?.isConnected) return place.replaceChildren(error.element);
  const dismiss = make("button", "small", "Dismiss");
  dismiss.onclick = () => error.element.remove();
  error.element.append(dismiss);
  one("#toast")?.replaceChildren(error.element);
}

/** @param {string} words */
export function say(words) {
  const note = make("p", "said", words);
  one("#toast")?.replaceChildren(note);
  setTimeout(() => note.remove(), 6000);
}
