// The files of a change: loading each as it nears the screen, more context, folding, viewed marks and the layout.

import { afterFirstPaint, all, announce, around, make, on, one, parse, prefer, preference } from "./dom.js";
import { versionOf } from "./lines.js";
import { get, post, report } from "./requests.js";
import { markTree } from "./tree.js";

const MAX_REQUESTS = 3;
/** With no more files than this, all are loaded, so that the browser's search finds every line. */
const MAX_LOADED_AHEAD = 150;

const change = /** @type {HTMLElement} */ (one("#change"));
/** @type {Set<HTMLElement>} */
const near = new Set();
/** @type {Map<HTMLElement, Promise<void>>} */
const loading = new Map();
/**
 * The gaps that are being opened, or that have failed to.
 * @type {WeakMap<HTMLElement, Promise<void>>}
 */
const opening = new WeakMap();
/**
 * For each file, the requests to make again for the colours that there was no time for.
 * @type {WeakMap<HTMLElement, string[]>}
 */
const uncoloured = new WeakMap();
/**
 * For each file, the gaps that have been opened and how, in order.
 * @type {Map<HTMLElement, [gap: string, which: string][]>}
 */
export const openedGaps = new Map();
let isColouring = false;
/** @type {(value?: unknown) => void} */
let noteListed;
/** Resolves once the page has every file, though perhaps not their lines. */
export const whenListed = new Promise((resolve) => (noteListed = resolve));

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      near[isIntersecting ? "add" : "delete"](/** @type {HTMLElement} */ (target));
    }
    loadMore();
  },
  { rootMargin: "1200px 0px" },
);

/** @param {HTMLElement} file */
const addressOf = (file) => `file?${change.dataset.span}&${file.dataset.versions}&unfolded=${"unfolded" in file.dataset}`;

/** @param {HTMLElement} file */
const lacksLines = (file) => !loading.has(file) && !file.matches(".folded") && one(".body:empty", file) !== null;

function loadMore() {
  const files = /** @type {HTMLElement} */ (one("#files"));
  const ahead = files.childElementCount <= MAX_LOADED_AHEAD ? all(":scope > .file", files) : [];
  const distance = (/** @type {HTMLElement} */ file) => Math.abs(file.getBoundingClientRect().top);
  const due = [...near].filter(lacksLines).sort((a, b) => distance(a) - distance(b));
  for (const file of [...due, ...ahead]) {
    if (loading.size < MAX_REQUESTS && lacksLines(file)) load(file);
  }
  const plain = [...near].filter((file) => uncoloured.get(file)?.length).sort((a, b) => distance(a) - distance(b));
  if (plain[0] && !isColouring) colour(plain[0]);
}

/**
 * Resolves once the file has its lines, or says why it hasn't.
 * @param {HTMLElement} file
 * @param {boolean} [unfolding] Show them however many they are.
 */
export async function loadLines(file, unfolding) {
  if (loading.has(file)) await loading.get(file);
  if (unfolding) file.dataset.unfolded = "";
  if (one(unfolding ? ".body" : ".body:empty", file)) await load(file);
}

/** @param {HTMLElement} file */
function load(file) {
  const done = fetchLines(file).finally(() => {
    loading.delete(file);
    loadMore();
  });
  loading.set(file, done);
  return done;
}

/** @param {HTMLElement} file */
async function fetchLines(file) {
  const body = /** @type {HTMLElement} */ (one(".body", file));
  try {
    const lines = parse(await get(addressOf(file)));
    one(".notes", file)?.append(...all(".thread, .composer", body));
    body.replaceChildren(lines);
    loaded(file);
    announce("lines-shown", file);
  } catch (error) {
    report(error, body);
    const retry = make("button", "small", "Try again");
    retry.onclick = () => load(file);
    body.firstElementChild?.append(retry);
  }
}

/** @param {HTMLElement} file */
function loaded(file) {
  uncoloured.set(file, one("[data-lacks-colours]", file) ? [addressOf(file)] : []);
}

/**
 * Only the code is replaced, so comments and the focus stay. If this fails, the lines are still there to read.
 * @param {HTMLElement} file
 */
async function colour(file) {
  isColouring = true;
  const coloured = parse(await get(`${uncoloured.get(file)?.shift()}&patient=true`).catch(() => ""));
  const key = (/** @type {HTMLElement} */ line) => `${line.matches(".removed")} ${line.dataset.index}`;
  const shown = new Map(all(".line", file).map((line) => [key(line), all(":scope > code", line)]));
  for (const line of all(".line", coloured)) {
    all("code", line).forEach((code, index) => shown.get(key(line))?.[index].replaceWith(code));
  }
  isColouring = false;
  loadMore();
}

/**
 * Returns the buttons of what has taken the gap's place.
 * @param {HTMLElement} gap
 * @param {string} which The field of the address that says which of its lines to show.
 */
async function open(gap, which) {
  const file = /** @type {HTMLElement} */ (around(gap, ".file"));
  const address = `${addressOf(file)}&${gap.dataset.gap}&${which}`;
  const blocks = parse(await get(address));
  if (one("[data-lacks-colours]", blocks)) uncoloured.get(file)?.push(address);
  const buttons = all("button", blocks);
  gap.replaceWith(blocks);
  openedGaps.set(file, [...(openedGaps.get(file) ?? []), [gap.dataset.gap ?? "", which]]);
  announce("lines-shown", file);
  loadMore();
  return buttons;
}

/** @param {HTMLElement} button */
async function expand(button) {
  const { expansion } = button.dataset;
  const buttons = await open(/** @type {HTMLElement} */ (around(button, ".gap")), `expansion=${expansion}`);
  (buttons.find((next) => next.dataset.expansion === expansion) ?? buttons.at(0))?.focus({ preventScroll: true });
}

/**
 * If this fails, the gap is still there to click.
 * @param {HTMLElement} gap
 * @param {string} which
 */
async function openOnce(gap, which) {
  if (!opening.has(gap)) opening.set(gap, open(gap, which).then(() => {}, () => {}));
  await opening.get(gap);
}

/**
 * Opens a file's gaps as they were opened before.
 * @param {HTMLElement} file
 * @param {[gap: string, which: string][]} gaps
 */
export async function reopenGaps(file, gaps) {
  await loadLines(file);
  for (const [fields, which] of gaps) {
    const gap = all(".gap", file).find(({ dataset }) => dataset.gap === fields);
    if (gap) await openOnce(gap, which);
  }
}

/**
 * Shows an unchanged line that is in a gap, with a few around it.
 * @param {HTMLElement} file
 * @param {import("./lines.js").Side} side
 * @param {number} number
 */
export async function reveal(file, side, number) {
  if (versionOf(file, side).isRenumbered) return;
  for (const gap of all(".gap", file)) {
    const fields = new URLSearchParams(gap.dataset.gap);
    const index = number - 1 - Number(fields.get(`${side}_start`));
    if (index < 0 || index >= Number(fields.get("length"))) continue;
    await openOnce(gap, `around=${index}`);
    if (!gap.isConnected) await reveal(file, side, number);
    return;
  }
}

/**
 * @param {HTMLElement} file
 * @param {boolean} isFolded
 */
export function fold(file, isFolded) {
  const wasAbove = one("header", file)?.getBoundingClientRect().top !== file.getBoundingClientRect().top + file.clientTop;
  file.classList.toggle("folded", isFolded);
  one(".fold", file)?.setAttribute("aria-expanded", String(!isFolded));
  if (isFolded && wasAbove) file.scrollIntoView();
  loadMore();
}

/** @param {HTMLInputElement} box */
async function setViewed(box) {
  const [file, isViewed] = [/** @type {HTMLElement} */ (around(box, ".file")), box.checked];
  fold(file, isViewed);
  countViewed();
  try {
    await post(`viewed?${change.dataset.task}&key=${file.dataset.key}&viewed=${isViewed}`);
  } catch (error) {
    box.checked = !isViewed;
    countViewed();
    report(error);
  }
}

function countViewed() {
  const viewed = all(".viewed input:checked");
  one("#viewed-count")?.replaceChildren(viewed.length.toLocaleString("en"));
  one("#progress")?.setAttribute("value", String(viewed.length));
  markTree("viewed", new Set(viewed.map((box) => around(box, ".file"))));
}

/** @param {string} layout */
function lay(layout) {
  change.classList.toggle("split", layout === "split");
  for (const button of all("[data-layout]")) button.ariaPressed = String(button.dataset.layout === layout);
}

/** @param {HTMLElement[]} files */
function adopt(files) {
  for (const file of files) {
    watcher.observe(file);
    if (one(".body > *", file)) loaded(file);
  }
  countViewed();
}

/** The page came with only the first files. */
async function listTheRest() {
  const rest = parse(await get(change.dataset.more ?? ""));
  const files = all(".file", rest);
  one("#tree")?.replaceWith(/** @type {HTMLElement} */ (one("#tree", rest)));
  one("#files")?.append(...files);
  one("#more")?.replaceChildren();
  adopt(files);
  announce("files-listed");
}

export function startFiles() {
  if (!change) return;
  const fileOf = (/** @type {HTMLElement} */ part) => /** @type {HTMLElement} */ (around(part, ".file"));
  on("click", ".fold", (button) => fold(fileOf(button), !fileOf(button).matches(".folded")));
  on("click", "[data-expansion]", (button) => expand(button).catch(report));
  on("click", "[data-unfolds]", (button) => {
    one(".fold", fileOf(button))?.focus({ preventScroll: true });
    loadLines(fileOf(button), true);
  });
  on("change", ".viewed input", (box) => setViewed(/** @type {HTMLInputElement} */ (box)));
  on("click", "[data-layout]", ({ dataset: { layout = "" } }) => {
    prefer("layout", layout);
    lay(layout);
  });
  // Side by side, a selection then stays on the side where it began.
  on("pointerdown", ".line", (line) => (change.dataset.selects = line.matches(".removed") ? "old" : "new"));
  lay(preference("layout") ?? "unified");
  adopt(all(".file"));
  if (!change.dataset.more) return noteListed();
  afterFirstPaint(() => listTheRest().catch((error) => report(error, one("#more"))).finally(noteListed));
}
