// The owner's place on a page, which a reload or Back returns to: the focus, the step in each of an agent's turns and, in a
// change, the line, the filter and the folds. It is kept for the tab, under a random name that the page's entry in the browser's
// history has.
//
// The browser's own way is to remember a distance from the top. That is wrong in a change, whose files load as they are reached.

import { all, around, one } from "./dom.js";
import { fold, loadLines, openedGaps, reopenGaps, reveal, whenListed } from "./files.js";
import { linesOf, pathOf, sideOf } from "./lines.js";
import { placeInTurn, returnToTurn } from "./record.js";
import { report } from "./requests.js";
import { coveredHeight, firstBelowBar, setFilter, topFile } from "./tree.js";

/**
 * @typedef {object} Anchor A file or one of its lines, and how far that is from the top of the window.
 * @property {string} path
 * @property {number} fileTop
 * @property {{ side: import("./lines.js").Side, number: number, top: number }} [line]
 */
/**
 * @typedef {object} Place Files go by their paths.
 * @property {string} focus
 * @property {number} scrolled
 * @property {string} filter
 * @property {string[]} toggled The files that are folded although they aren't viewed, or the other way round.
 * @property {string[]} unfolded
 * @property {[path: string, gaps: [string, string][]][]} gaps
 * @property {Anchor} [anchor]
 * @property {import("./record.js").TurnPlace[]} turns
 */

/** For this long after a return, the anchor is held in place while what is above it loads. */
const HOLDING_MILLISECONDS = 3000;

const files = one("#files");
/** Each return gets a number, so that it can tell when it has been given up. 0 stands for none. */
let returning = 0;
let returns = 0;
let entry = "";

/** @param {HTMLElement} file */
const isToggled = (file) => file.matches(".folded") !== (one(".viewed :checked", file) !== null);

/** @returns {Anchor | undefined} */
function findAnchor() {
  const file = topFile();
  if (!file || !files || files.getBoundingClientRect().top > coveredHeight()) return undefined;
  const anchor = { path: pathOf(file), fileTop: file.getBoundingClientRect().top };
  const line = file.matches(".folded") ? null : firstBelowBar(all(".line", file));
  const number = line && Number(line.dataset[sideOf(line)]);
  if (!line || !number) return anchor;
  return { ...anchor, line: { side: sideOf(line), number, top: line.getBoundingClientRect().top } };
}

function save() {
  if (returning) return;
  /** @type {Place} */
  const place = {
    focus: document.activeElement?.id ?? "",
    scrolled: scrollY,
    filter: /** @type {HTMLInputElement | null} */ (one("#filter"))?.value ?? "",
    toggled: all(".file.folded, .file:has(.viewed :checked)").filter(isToggled).map(pathOf),
    unfolded: all(".file[data-unfolded]").map(pathOf),
    gaps: [...openedGaps].map(([file, gaps]) => [pathOf(file), gaps]),
    anchor: findAnchor(),
    turns: all(".turn").map(placeInTurn),
  };
  sessionStorage.setItem(entry, JSON.stringify(place));
}

/**
 * @param {HTMLElement} file
 * @param {Anchor} anchor
 */
function scrollToAnchor(file, { line, fileTop }) {
  const shown = line && !file.matches(".folded") ? linesOf(file, line.side, line.number, line.number).at(0) : undefined;
  if (line && shown) scrollBy(0, shown.getBoundingClientRect().top - line.top);
  else scrollBy(0, file.getBoundingClientRect().top - (line ? coveredHeight() : fileTop));
}

/** @param {Place} place */
async function returnToChange({ scrolled, filter, toggled, unfolded, gaps, anchor }) {
  const own = (returning = ++returns);
  setFilter(filter);
  if (!anchor) scrollTo(0, scrolled);
  await whenListed;
  const byPath = new Map(all("#files > .file").map((file) => [pathOf(file), file]));
  for (const file of toggled.map((path) => byPath.get(path))) {
    if (file && !isToggled(file)) fold(file, !file.matches(".folded"));
  }
  for (const file of unfolded.map((path) => byPath.get(path))) {
    if (file && !("unfolded" in file.dataset)) await loadLines(file, true);
  }
  for (const [path, opened] of gaps) {
    const file = byPath.get(path);
    if (file) await reopenGaps(file, opened);
  }
  const file = anchor && byPath.get(anchor.path);
  if (anchor && file && files && returning === own) {
    const holding = new ResizeObserver(() => returning === own && scrollToAnchor(file, anchor));
    holding.observe(files);
    await loadLines(file);
    if (anchor.line) await reveal(file, anchor.line.side, anchor.line.number);
    if (returning === own) scrollToAnchor(file, anchor);
    await new Promise((resolve) => setTimeout(resolve, HOLDING_MILLISECONDS));
    holding.disconnect();
  }
  if (returning === own) returning = 0;
}

/** @param {Place} place */
async function returnToRecord({ scrolled, turns }) {
  const own = (returning = ++returns);
  await Promise.all(turns.map(returnToTurn)).catch(report);
  if (returning !== own) return;
  scrollTo(0, scrolled);
  returning = 0;
}

function arrive() {
  if (!history.state) history.replaceState(`place ${crypto.randomUUID()}`, "");
  entry = history.state;
  returning = 0;
  /** @type {Place | null} */
  const place = JSON.parse(sessionStorage.getItem(entry) ?? "null");
  if (!place) return whenListed.then(() => scrollY || document.getElementById(location.hash.slice(1))?.scrollIntoView());
  const focused = document.getElementById(place.focus);
  if (!focused?.closest("dialog")) focused?.focus({ preventScroll: true });
  if (files) return returnToChange(place);
  if (one("#record")) return returnToRecord(place);
}

export function startPlace() {
  if (files) history.scrollRestoration = "manual";
  for (const type of ["wheel", "touchstart", "pointerdown", "keydown"]) {
    addEventListener(type, () => (returning = 0), { capture: true, passive: true });
  }
  addEventListener("pagehide", save);
  // A link to a file makes a new entry, with no new page. Back and Forward have not yet scrolled when they say so.
  addEventListener("click", ({ target }) => around(target, "a") && save(), { capture: true });
  addEventListener("popstate", () => {
    if (history.state) save();
    arrive();
  });
  arrive();
}
