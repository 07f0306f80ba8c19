// Finding a file of the change, and its lines.

import { all, one } from "./dom.js";

/** @typedef {"old" | "new"} Side */

/** @param {HTMLElement} file */
export const pathOf = (file) => new URLSearchParams(file.dataset.versions).get("path") ?? "";

/**
 * @param {HTMLElement} line
 * @returns {Side}
 */
export const sideOf = (line) => (line.matches(".removed") ? "old" : "new");

/**
 * What a comment on one side of a file is on. It has no `blob` if no commit has such a file.
 * @param {HTMLElement} file
 * @param {Side} side
 */
export function versionOf(file, side) {
  const versions = new URLSearchParams(file.dataset.versions);
  const oldPath = side === "old" && file.dataset.oldPath && decodeURIComponent(file.dataset.oldPath);
  const countedIn = versions.get(`${side}_counted_in`);
  const ownCommit = side === "old" && file.dataset.oldCommit;
  return {
    path: oldPath || pathOf(file),
    blob: file.dataset.madeUp?.includes(side) ? null : (countedIn ?? versions.get(side)),
    commit: ownCommit || one("#change")?.dataset[side],
    hasOwnCommit: Boolean(ownCommit),
    isRenumbered: countedIn !== null,
  };
}

/**
 * The lines that are shown of those with these numbers.
 * @param {HTMLElement} file
 * @param {Side} side
 * @param {number} first
 * @param {number} last
 */
export const linesOf = (file, side, first, last) =>
  all(`.line[data-${side}]`, file).filter((line) => first <= Number(line.dataset[side]) && Number(line.dataset[side]) <= last);

/** @param {HTMLElement} line */
export function textOf(line) {
  const parts = [...(one(":scope > code:not(.copy)", line)?.childNodes ?? [])];
  return parts.map((part) => (part instanceof Element && part.matches(".remark") ? "" : part.textContent)).join("");
}
