// The keyboard. The focus is the cursor, so a screen reader follows it. templates/keys.html lists the keys.

import { all, around, one } from "./dom.js";
import { discard, leave } from "./drafts.js";
import { fold } from "./files.js";
import { choose, compose } from "./line-comments.js";
import { coveredHeight, setFilter, showTree, shownFiles, topFile } from "./tree.js";

/** @param {Element} element */
function isOnScreen(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > coveredHeight() && top < innerHeight;
}

/**
 * The element of this kind that has the focus, unless the owner has scrolled away from it.
 * @param {string} selector
 */
function focused(selector) {
  const element = around(document.activeElement, selector);
  return element && isOnScreen(element) ? element : null;
}

/**
 * The next or previous of `items` from the focus or, with none on the screen, from the top of the window.
 * @param {HTMLElement[]} items
 * @param {number} step
 */
function neighbour(items, step) {
  const from = focused("main *");
  const current = items.findIndex((item) => item.contains(from));
  if (current >= 0) return items[current + step];
  const isAfter = (/** @type {HTMLElement} */ item) =>
    from
      ? from.compareDocumentPosition(item) & Node.DOCUMENT_POSITION_FOLLOWING
      : (around(item, ".folded") ?? item).getBoundingClientRect().top >= coveredHeight();
  const next = items.findIndex(isAfter);
  return step > 0 ? items[next] : items[(next < 0 ? items.length : next) - 1];
}

const currentFile = () => focused(".file") ?? topFile();

/** @param {HTMLElement | null | undefined} file */
function goToFile(file) {
  if (!file) return;
  one(".fold", file)?.focus({ preventScroll: true });
  file.scrollIntoView();
}

/** @param {number} step */
function stepFile(step) {
  const [files, current] = [shownFiles(), currentFile()];
  const isUnreached = current && !focused(".file") && current.getBoundingClientRect().top > coveredHeight() + 24;
  if (current) goToFile(isUnreached ? current : files[files.indexOf(current) + step]);
}

/**
 * @param {number} step
 * @param {boolean} [extending]
 */
function stepLine(step, extending) {
  if (extending && !one(".line.chosen")) choose(focused(".line"));
  const item = neighbour(all(".row-link, .file:not(.folded, [hidden]) .line"), step);
  if (!item) return;
  if (item.matches(".line")) choose(item, extending);
  (one("button.number", item) ?? item).focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

/** @param {number} step */
function stepComment(step) {
  const thread = neighbour(all(".thread:not([data-resolved]:not([open]), [hidden] *)"), step);
  const file = around(thread, ".file");
  if (file) fold(file, false);
  thread?.focus({ preventScroll: true });
  thread?.scrollIntoView({ block: "center" });
}

function comment() {
  const [thread, file] = [focused(".thread"), currentFile()];
  if (thread) {
    thread.setAttribute("open", "");
    return (one(".reply > summary", thread) ?? one(".writer > summary", thread))?.click();
  }
  if (!file) return press("c") || one("#say textarea")?.focus();
  const line = focused(".line") ?? all(".changed > .line", file).find(isOnScreen);
  if (!line) return;
  if (!line.matches(".chosen")) choose(line);
  compose();
}

function toggleViewed() {
  const [files, file] = [shownFiles(), currentFile()];
  const box = /** @type {HTMLInputElement | null} */ (file && one(".viewed input", file));
  box?.click();
  if (file && box?.checked) goToFile(files.slice(files.indexOf(file) + 1).find((next) => !one(".viewed :checked", next)) ?? file);
}

function toggleFolded() {
  const file = currentFile();
  if (!file) return;
  const unfolds = file.matches(".folded") ? null : one("[data-unfolds]", file);
  (unfolds ?? one(".fold", file))?.click();
}

/** @param {string} key */
function press(key) {
  const button = one(`button[data-key="${key}"]`);
  button?.click();
  return button !== null;
}

/** @type {Record<string, () => unknown>} */
const KEYS = {
  j: () => stepLine(1),
  k: () => stepLine(-1),
  J: () => stepLine(1, true),
  K: () => stepLine(-1, true),
  n: () => stepFile(1),
  p: () => stepFile(-1),
  N: () => stepComment(1),
  P: () => stepComment(-1),
  c: comment,
  v: toggleViewed,
  x: toggleFolded,
  r: () => press("r"),
  m: () => press("m"),
  e: () => press("e"),
  f: () => (one("#search") ? one("#search")?.focus() : one("#to-tasks")?.click()),
  s: () => one('[data-layout][aria-pressed="false"]')?.click(),
  t: () => (one(".tabs [aria-current] + a") ?? one(".tabs a"))?.click(),
  i: () => one("#to-inbox")?.click(),
  a: () => one("#to-activity")?.click(),
  "?": () => one('[data-opens="keys"]')?.click(),
  "/": () => {
    showTree(true);
    one("#filter, #search")?.focus();
  },
};

/**
 * Escape leaves a field. It closes the form too, but only if nothing typed would be lost.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {KeyboardEvent} event
 */
function keyInField(field, event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (field.form) one("[data-main]", field.form)?.click();
  } else if (event.key === "Escape" && field.id === "filter") {
    event.preventDefault();
    const file = topFile();
    const wasFiltered = field.value !== "";
    setFilter("");
    showTree(false);
    field.blur();
    if (wasFiltered) goToFile(file ?? topFile());
  } else if (event.key === "Escape" && field.form && !around(field, "dialog")) {
    leave(field.form);
    if (field.value === field.defaultValue) discard(field.form);
  }
}

export function startKeys() {
  document.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const field = around(event.target, "textarea, select, input:not(.viewed input)");
    if (field) return keyInField(/** @type {HTMLInputElement} */ (field), event);
    if (event.ctrlKey || event.metaKey || event.altKey || one("dialog[open]") || !Object.hasOwn(KEYS, event.key)) return;
    event.preventDefault();
    KEYS[event.key]();
  });
}
