// The files of a change: loading each as it nears the screen, more context, folding, viewed marks and the layout.

import { all, around, make, on, one, parse, prefer, preference } from "./dom.js";
import { placeComments } from "./line-comments.js";
import { get, post, report } from "./requests.js";
import { markTree } from "./tree.js";

const MOST_REQUESTS = 3;
/** With no more files than this, all are loaded, so that the browser's search finds every line. */
const MOST_LOADED_AHEAD = 150;

const change = /** @type {HTMLElement} */ (one("#change"));
/** @type {Set<HTMLElement>} */
const near = new Set();
/** @type {Set<HTMLElement>} */
const loading = new Set();
/**
 * For each file, the requests to make again for the colours that there was no time for.
 * @type {WeakMap<HTMLElement, string[]>}
 */
const uncoloured = new WeakMap();
let isColouring = false;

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
  const ahead = files.childElementCount <= MOST_LOADED_AHEAD ? all(":scope > .file", files) : [];
  const distance = (/** @type {HTMLElement} */ file) => Math.abs(file.getBoundingClientRect().top);
  const due = [...near].filter(lacksLines).sort((a, b) => distance(a) - distance(b));
  for (const file of [...due, ...ahead]) {
    if (loading.size < MOST_REQUESTS && lacksLines(file)) load(file);
  }
  const plain = [...near].filter((file) => uncoloured.get(file)?.length).sort((a, b) => distance(a) - distance(b));
  if (plain[0] && !isColouring) colour(plain[0]);
}

/** @param {HTMLElement} file */
async function load(file) {
  const body = /** @type {HTMLElement} */ (one(".body", file));
  loading.add(file);
  try {
    body.replaceChildren(parse(await get(addressOf(file))));
    loaded(file);
  } catch (error) {
    report(error, body);
    const retry = make("button", "small", "Try again");
    retry.onclick = () => load(file);
    body.firstElementChild?.append(retry);
  }
  loading.delete(file);
  loadMore();
}

/** @param {HTMLElement} file */
function loaded(file) {
  const counts = one("[data-added]", file)?.dataset;
  if (counts) {
    const [added, removed] = [counts.added, counts.removed].map((count) => Number(count).toLocaleString("en"));
    const endings = "crlf" in counts ? [make("span", "muted", "CRLF")] : [];
    one(".tally", file)?.replaceChildren(...endings, make("span", "plus", `+${added}`), make("span", "minus", `−${removed}`));
  }
  uncoloured.set(file, one("[data-lacks-colours]", file) ? [addressOf(file)] : []);
  placeComments();
}

/**
 * Only the code is replaced, so comments and the focus stay. If this fails, the lines are still there to read.
 * @param {HTMLElement} file
 */
async function colour(file) {
  isColouring = true;
  const coloured = parse(await get(`${uncoloured.get(file)?.shift()}&patient=true`).catch(() => ""));
  const key = (/** @type {HTMLElement} */ line) => `${line.dataset.old} ${line.dataset.new}`;
  const shown = new Map(all(".line", file).map((line) => [key(line), all(":scope > code", line)]));
  for (const line of all(".line", coloured)) {
    all("code", line).forEach((code, index) => shown.get(key(line))?.[index].replaceWith(code));
  }
  isColouring = false;
  loadMore();
}

/** @param {HTMLElement} button */
async function expand(button) {
  const [gap, file] = /** @type {HTMLElement[]} */ ([around(button, ".gap"), around(button, ".file")]);
  const { expansion } = button.dataset;
  const address = `${addressOf(file)}&${gap.dataset.gap}&expansion=${expansion}`;
  const blocks = parse(await get(address));
  if (one("[data-lacks-colours]", blocks)) uncoloured.get(file)?.push(address);
  const next = one(`[data-expansion="${expansion}"]`, blocks) ?? one("button", blocks);
  gap.replaceWith(blocks);
  next?.focus({ preventScroll: true });
  placeComments();
  loadMore();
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
    await post(`viewed?branch=${change.dataset.branch}&key=${file.dataset.key}&viewed=${isViewed}`);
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
  placeComments();
  one("#filter")?.dispatchEvent(new Event("input", { bubbles: true }));
  if (!scrollY) document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

export function startFiles() {
  if (!change) return;
  const fileOf = (/** @type {HTMLElement} */ part) => /** @type {HTMLElement} */ (around(part, ".file"));
  on("click", ".fold", (button) => fold(fileOf(button), !fileOf(button).matches(".folded")));
  on("click", "[data-expansion]", (button) => expand(button).catch(report));
  on("click", "[data-unfolds]", (button) => {
    fileOf(button).dataset.unfolded = "";
    one(".fold", fileOf(button))?.focus({ preventScroll: true });
    load(fileOf(button));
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
  if (change.dataset.more) {
    requestAnimationFrame(() => setTimeout(() => listTheRest().catch((error) => report(error, one("#more")))));
  }
}
