// Comments on lines: choosing the lines, the form for a new comment, and putting each thread beside its lines.
//
// Threads and forms say where they belong in the same data attributes. One whose lines aren't shown goes at the top of
// its file, and one whose file isn't shown stays at the foot of the page.

import { all, around, keepingFocus, make, on, one } from "./dom.js";
import { discard, draftIds, keepDraft, restoreDrafts } from "./drafts.js";
import { morph } from "./morph.js";
import { say } from "./requests.js";
import { markTree } from "./tree.js";

/** @typedef {"old" | "new"} Side */

const change = one("#change");
const pool = /** @type {HTMLElement} */ (one("#threads"));
const branch = new URLSearchParams(`branch=${one("#composer")?.dataset.branch}`).get("branch") ?? "";
/**
 * The lines that are being chosen: where that began, and where it has reached.
 * @type {{ from: HTMLElement, to: HTMLElement } | null}
 */
let choice = null;
let isDragging = false;

/** @param {HTMLElement} line */
const sideOf = (line) => (line.matches(".removed") ? "old" : "new");

/**
 * @param {HTMLElement} file
 * @param {Side} side
 */
function versionOf(file, side) {
  const versions = new URLSearchParams(file.dataset.versions);
  const oldPath = side === "old" && file.dataset.oldPath && decodeURIComponent(file.dataset.oldPath);
  const isMadeUp = file.dataset.madeUp?.includes(side);
  return { path: oldPath || (versions.get("path") ?? ""), blob: isMadeUp ? null : versions.get(side) };
}

/**
 * @param {HTMLElement} file
 * @param {Side} side
 * @param {number} first
 * @param {number} last
 */
const linesOf = (file, side, first, last) =>
  all(`.line[data-${side}]`, file).filter((line) => first <= Number(line.dataset[side]) && Number(line.dataset[side]) <= last);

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
      const { path = "", first, last, blob, outdated, resolved } = note.dataset;
      const [file, side] = [files.get(decodeURIComponent(path)), /** @type {Side} */ (note.dataset.side)];
      const shownBlob = file && versionOf(file, side).blob;
      const fits = file && shownBlob && outdated === undefined && (blob ?? shownBlob) === shownBlob;
      const lines = fits ? linesOf(file, side, Number(first), Number(last)) : [];
      const home = lines.find((line) => line.dataset[side] === last) ?? (file && one(".notes", file)) ?? pool;
      if (note.parentElement !== home) home.append(note);
      if (resolved !== undefined) continue;
      for (const line of lines) line.classList.add("commented");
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

/**
 * The form for a comment. Its address has all that there is to know of it, and so is its draft's id too.
 * @param {string} address
 */
function composerFor(address) {
  const open = document.getElementById(address);
  if (open) return /** @type {HTMLTextAreaElement} */ (open);
  const { path, first, last, removed, blob, commit } = Object.fromEntries(new URLSearchParams(address.split("?")[1]));
  const template = /** @type {HTMLTemplateElement} */ (one("#composer"));
  const form = /** @type {HTMLFormElement} */ (one("form", document.importNode(template.content, true)));
  const field = /** @type {HTMLTextAreaElement} */ (one("textarea", form));
  const lines = `${removed === "true" ? "removed " : ""}${first === last ? `line ${first}` : `lines ${first}–${last}`}`;
  form.setAttribute("action", address);
  Object.assign(form.dataset, { path: encodeURIComponent(path), side: removed === "true" ? "old" : "new", first, last, blob });
  Object.assign(field, { id: address, ariaLabel: `Your comment on ${lines}` });
  one(".place", form)?.append(`On ${lines}`, make("bdi", "path", ` of ${path}, as it was at ${commit.slice(0, 7)}`));
  pool.append(form);
  return field;
}

function chosenLines() {
  if (!choice) return null;
  const [file, side] = [/** @type {HTMLElement} */ (around(choice.from, ".file")), /** @type {Side} */ (sideOf(choice.from))];
  const [first, last] = [choice.from, choice.to].map((line) => Number(line.dataset[side])).sort((a, b) => a - b);
  return { file, side, first, last };
}

/**
 * Starts a choice at `line` or, with `extending`, takes it there. It stays within one side of one file.
 * @param {HTMLElement | null} line
 * @param {boolean} [extending]
 */
export function choose(line, extending) {
  const before = chosenLines();
  if (!line || !extending || !choice || around(line, ".file") !== before?.file) choice = line && { from: line, to: line };
  else if (line.dataset[before.side]) choice.to = line;
  const now = chosenLines();
  for (const marked of all(".line.chosen")) marked.classList.remove("chosen");
  for (const marked of now ? linesOf(now.file, now.side, now.first, now.last) : []) marked.classList.add("chosen");
}

/**
 * Opens a form on the chosen lines.
 * @param {boolean} [extending] It takes the place of the form that was opened where the choice began.
 */
export function compose(extending) {
  const lines = chosenLines();
  if (!lines || !change) return;
  const { file, side, first, last } = lines;
  const [{ path, blob }, commit] = [versionOf(file, side), change.dataset[side]];
  if (!branch) return say("This submission belongs to no task, so it has no conversation.");
  if (!blob || !commit) return say("No commit has these lines: they were made for this comparison. Comment on the other side.");
  const fields = { branch, commit, path, blob, first: `${first}`, last: `${last}`, removed: `${side === "old"}` };
  const field = composerFor(`comment?${new URLSearchParams(fields)}`);
  for (const other of /** @type {HTMLTextAreaElement[]} */ (all(".composer textarea"))) {
    const isReplaced = extending && other === lastOpened && around(other, ".file") === file && !field.value;
    if (other === field || !other.form || (other.value && !isReplaced)) continue;
    field.value ||= other.value;
    discard(other.form);
  }
  if (field.value) keepDraft(field);
  lastOpened = field;
  placeComments();
  field.focus({ preventScroll: true });
  field.form?.scrollIntoView({ block: "nearest" });
}
/** @type {HTMLTextAreaElement | null} */
let lastOpened = null;

export function startLineComments() {
  if (!pool) return;
  const lineOf = (/** @type {HTMLElement} */ part) => around(part, ".line");
  on("click", "button.number", (button, event) => {
    // A key presses the button of the line that a choice has reached.
    if (event.detail > 0 || choice?.to !== lineOf(button)) choose(lineOf(button), event.shiftKey);
    compose(event.shiftKey);
  });
  on("mousedown", "button.number", (button, event) => {
    isDragging = event.button === 0 && !event.shiftKey;
    if (isDragging) choose(lineOf(button));
    event.preventDefault();
  });
  on("mouseover", ".line", (line) => isDragging && choose(line, true));
  addEventListener("mouseup", () => {
    if (isDragging && choice?.from !== choice?.to) compose();
    isDragging = false;
  });
  document.addEventListener("discarded", () => {
    if (!one(".composer")) choose(null);
    placeComments();
  });
  document.addEventListener("updated", (event) => takeThreads(/** @type {CustomEvent} */ (event).detail));
  const start = `comment?${new URLSearchParams({ branch })}&`;
  for (const address of draftIds()) if (address.startsWith(start)) composerFor(address);
  restoreDrafts();
  placeComments();
}
