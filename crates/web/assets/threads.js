// Putting each thread, and each form for a new comment, beside its lines.
//
// Both say where they belong in the same data attributes. One whose lines can't be found goes at the top of its file, and
// one whose file isn't shown stays at the foot of the page.

import { all, keepingFocus, one, whenever } from "./dom.js";
import { reveal } from "./files.js";
import { linesOf, textOf, versionOf } from "./lines.js";
import { morph } from "./morph.js";
import { markTree } from "./tree.js";

/** @typedef {import("./lines.js").Side} Side */

/** Postern quotes a line only this far. */
const MAX_QUOTED_LENGTH = 300;

const pool = /** @type {HTMLElement} */ (one("#threads"));

/**
 * Finds the line at which a quote ends, as near to a number as can be.
 * @param {HTMLElement} file
 * @param {Side} side
 * @param {string} quote
 * @param {number} near
 */
function findQuoted(file, side, quote, near) {
  const plain = (/** @type {string} */ text) => [...text].slice(0, MAX_QUOTED_LENGTH).join("").trim();
  const quoted = quote.split("\n").map(plain);
  const lines = all(`.line[data-${side}]`, file);
  const texts = lines.map((line) => plain(textOf(line)));
  const ends = lines.filter((_, end) => quoted.every((text, index) => texts[end + 1 - quoted.length + index] === text));
  const distance = (/** @type {HTMLElement} */ line) => Math.abs(Number(line.dataset[side]) - near);
  return ends.sort((a, b) => distance(a) - distance(b)).at(0);
}

/**
 * Returns the line that a note goes under, and the lines to mark as commented on.
 * @param {HTMLElement} note
 * @param {HTMLElement} file
 */
function findLines(note, file) {
  const side = /** @type {Side} */ (note.dataset.side);
  const first = Number(note.dataset.first);
  const last = Number(note.dataset.last);
  const shown = versionOf(file, side);
  const quote = one(".quote", note)?.textContent ?? "";
  if (note.matches(".composer") && note.dataset.blob !== shown.blob) {
    const otherSide = side === "new" ? "old" : "new";
    return { home: findQuoted(file, side, quote, last) ?? findQuoted(file, otherSide, quote, last), marked: [] };
  }
  // Postern has followed a thread into the commit on its side, and one whose lines have changed to those that replaced them.
  if (note.matches(".thread") && side === "old" && (shown.hasOwnCommit || "outdated" in note.dataset)) {
    const home = findQuoted(file, side, quote, last);
    if (home || shown.hasOwnCommit) return { home, marked: [] };
  }
  if (!shown.blob) return { home: undefined, marked: [] };
  const marked = linesOf(file, side, first, last);
  const home = marked.find((line) => Number(line.dataset[side]) === last);
  if (!home) reveal(file, side, last);
  return { home, marked };
}

export function placeComments() {
  const notes = all(".thread[data-path], .composer");
  for (const line of all(".line.commented")) line.classList.remove("commented");
  /** @type {Set<Element | null>} */
  const commented = new Set();
  /** @type {Map<string, HTMLElement>} */
  const files = new Map();
  for (const file of notes.length ? all("#files > .file") : []) {
    files.set(versionOf(file, "old").path, file).set(versionOf(file, "new").path, file);
  }
  keepingFocus(() => {
    for (const note of notes) {
      const file = files.get(decodeURIComponent(note.dataset.path ?? ""));
      const found = file && findLines(note, file);
      const home = found?.home ?? (file && one(".notes", file)) ?? pool;
      if (note.parentElement !== home) home.append(note);
      if (note.matches(".composer")) note.classList.toggle("moved", !found?.marked.length || !found.home);
      if ("resolved" in note.dataset) continue;
      for (const line of found?.marked ?? []) line.classList.add("commented");
      commented.add(file ?? null);
    }
  });
  markTree("commented", commented);
}

/** @param {DocumentFragment} fresh */
function takeThreads(fresh) {
  const threads = all("#threads > .thread", fresh);
  const ids = new Set(threads.map((thread) => thread.id));
  for (const thread of all(".thread")) if (!ids.has(thread.id)) thread.remove();
  for (const thread of threads) {
    const shown = document.getElementById(thread.id);
    if (shown) morph(shown, thread);
    else pool.append(thread);
  }
  placeComments();
}

export function startThreads() {
  if (!pool) return;
  whenever("updated", takeThreads);
  whenever("discarded", placeComments);
  whenever("lines-shown", placeComments);
  whenever("files-listed", placeComments);
  placeComments();
}
