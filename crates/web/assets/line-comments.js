// A new comment on lines: choosing them, and the form for it.

import { all, around, make, on, one, whenever } from "./dom.js";
import { discard, drafts, keepDraft, restoreDrafts } from "./drafts.js";
import { linesOf, sideOf, textOf, versionOf } from "./lines.js";
import { say } from "./requests.js";
import { placeComments } from "./threads.js";

const change = one("#change");
/**
 * The lines that are being chosen: where that began, and where it has reached.
 * @type {{ from: HTMLElement, to: HTMLElement } | null}
 */
let choice = null;
let isDragging = false;
let isTouched = false;
/** @type {HTMLTextAreaElement | null} */
let lastOpened = null;

/** @param {HTMLElement} line */
const fileOf = (line) => /** @type {HTMLElement} */ (around(line, ".file"));

/**
 * The form for a comment. Its address has all that there is to know of it, and so is its draft's id too.
 * @param {string} address
 * @param {string} quote
 */
function composerFor(address, quote) {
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
  Object.assign(field.dataset, { comment: `On ${lines} of ${path}`, quote });
  one(".place", form)?.append(`On ${lines}`, make("bdi", "path", ` of ${path}, as it was at ${commit.slice(0, 7)}`));
  if (first === last) one(".place", form)?.append(make("span", "if-touched", ". For more, tap the last one's number."));
  one(".quote", form)?.append(quote);
  one("#threads")?.append(form);
  return field;
}

function chosenLines() {
  if (!choice) return null;
  const side = sideOf(choice.from);
  const [first, last] = [choice.from, choice.to].map((line) => Number(line.dataset[side])).sort((a, b) => a - b);
  return { file: fileOf(choice.from), side, first, last };
}

/**
 * Whether a choice that began at one line can reach another: it stays within one side of one file.
 * @param {HTMLElement} from
 * @param {HTMLElement} to
 */
const canReach = (from, to) => fileOf(from) === fileOf(to) && Boolean(from.dataset[sideOf(from)] && to.dataset[sideOf(from)]);

/**
 * Starts a choice at `line` or, with `extending`, takes it there.
 * @param {HTMLElement | null} line
 * @param {boolean} [extending]
 */
export function choose(line, extending) {
  if (!line || !extending || !choice || fileOf(line) !== fileOf(choice.from)) {
    choice = line && { from: line, to: line };
  } else if (canReach(choice.from, line)) {
    const side = sideOf(choice.from);
    const limit = Number(change?.dataset.maxRange);
    if (Math.abs(Number(line.dataset[side]) - Number(choice.from.dataset[side])) < limit) choice.to = line;
    else say(`A comment can be on ${limit} lines at most.`);
  }
  const now = chosenLines();
  for (const marked of all(".line.chosen")) marked.classList.remove("chosen");
  for (const marked of now?.first ? linesOf(now.file, now.side, now.first, now.last) : []) marked.classList.add("chosen");
}

/** @param {HTMLElement} line */
const isInACommit = (line) => Boolean(line.dataset[sideOf(line)] && versionOf(fileOf(line), sideOf(line)).blob);

/**
 * No commit has a line that was made for the comparison. So the comment goes on the nearest that one has, and quotes it.
 * @param {HTMLElement} line
 */
function composeNear(line) {
  const lines = all(".line", fileOf(line));
  const index = lines.indexOf(line);
  const nearest = lines.slice(index).find(isInACommit) ?? lines.slice(0, index).findLast(isInACommit);
  if (!nearest) return say("No commit has these lines: they were made for this comparison. Comment in the conversation.");
  choose(nearest);
  compose();
  if (lastOpened && !lastOpened.value) lastOpened.value = `> ${textOf(line)}\n\n`;
}

/**
 * Opens a form on the chosen lines.
 * @param {boolean} [extending] It takes the place of the form that was opened where the choice began.
 */
export function compose(extending) {
  const lines = chosenLines();
  if (!choice || !lines || !change) return;
  if (!change.dataset.task) return say("No agent would read a comment on this: it has no task, or that has been cleared away.");
  if (!isInACommit(choice.from)) return composeNear(choice.from);
  const { file, side, first, last } = lines;
  const { path, blob, commit } = versionOf(file, side);
  const place = { commit: `${commit}`, path, blob: `${blob}`, first: `${first}`, last: `${last}`, removed: `${side === "old"}` };
  const quote = linesOf(file, side, first, last).map(textOf).join("\n");
  const field = composerFor(`comment?${change.dataset.task}&${new URLSearchParams(place)}`, quote);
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

/**
 * A finger has no shift key. So a second tap makes a range, if nothing has been typed since the first.
 * @param {HTMLElement} line
 */
function isSecondTap(line) {
  const isBlank = lastOpened?.isConnected && !lastOpened.value;
  return Boolean(isTouched && isBlank && choice && choice.from === choice.to && canReach(choice.from, line));
}

export function startLineComments() {
  if (!one("#threads")) return;
  const lineOf = (/** @type {HTMLElement} */ part) => /** @type {HTMLElement} */ (around(part, ".line"));
  addEventListener("pointerdown", (event) => (isTouched = event.pointerType === "touch"));
  on("click", "button.number", (button, event) => {
    const extending = event.shiftKey || (event.detail > 0 && isSecondTap(lineOf(button)));
    // A key presses the button of the line that a choice has reached.
    if (event.detail > 0 || choice?.to !== lineOf(button)) choose(lineOf(button), extending);
    compose(extending);
  });
  on("mousedown", "button.number", (button, event) => {
    isDragging = event.button === 0 && !event.shiftKey && !isTouched;
    if (isDragging) choose(lineOf(button));
    event.preventDefault();
  });
  on("mouseover", ".line", (line) => isDragging && choose(line, true));
  addEventListener("mouseup", () => {
    if (isDragging && choice?.from !== choice?.to) compose();
    isDragging = false;
  });
  whenever("discarded", () => one(".composer") || choose(null));
  for (const { id, quote } of drafts()) if (id.startsWith("comment?")) composerFor(id, quote ?? "");
  restoreDrafts();
}
