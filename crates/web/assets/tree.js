// The tree of files: filtering it, and marking the files that are on the screen, viewed or commented on.

import { all, around, on, one, whenever } from "./dom.js";

/** @param {Element | null} file */
const linkTo = (file) => file && one(`#tree a[href="#${file.id}"]`);

/** How much of the top of the window the task's bar covers. */
export const coveredHeight = () => parseFloat(getComputedStyle(document.documentElement).scrollPaddingTop);

/** The files that the filter lets through. */
export const shownFiles = () => all("#files > .file:not([hidden])");

/**
 * The first of these that reaches below the bar. There may be thousands, so it is found by halving.
 * @param {HTMLElement[]} elements
 */
export function firstBelowBar(elements) {
  const edge = coveredHeight() + 8;
  let low = 0;
  let high = elements.length - 1;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (elements[middle].getBoundingClientRect().bottom > edge) high = middle;
    else low = middle + 1;
  }
  return elements.at(low) ?? null;
}

export const topFile = () => firstBelowBar(shownFiles());

/**
 * Gives `mark`, as a class, to the links to these files and to no others.
 * @param {string} mark
 * @param {Set<Element | null>} files
 */
export function markTree(mark, files) {
  for (const link of all(`#tree a.${mark}`)) link.classList.remove(mark);
  for (const file of files) linkTo(file)?.classList.add(mark);
}

function markCurrent() {
  const [link, list] = [linkTo(topFile()), one("#tree")];
  if (!link || !list || link.ariaCurrent) return;
  for (const other of all("#tree [aria-current]")) other.ariaCurrent = null;
  link.ariaCurrent = "true";
  const [place, box] = [link.getBoundingClientRect(), list.getBoundingClientRect()];
  if (place.top < box.top || place.bottom > box.bottom) list.scrollTop += place.top - box.top - box.height / 2;
}

const filterBox = () => /** @type {HTMLInputElement} */ (one("#filter"));

function filter() {
  const sought = filterBox().value.trim().toLowerCase();
  if (!sought && !one("#files > [hidden]")) return;
  for (const link of all("#tree a")) {
    const file = /** @type {HTMLElement} */ (document.getElementById(link.getAttribute("href")?.slice(1) ?? ""));
    link.hidden = file.hidden = !one(".fold", file)?.textContent?.toLowerCase().includes(sought);
  }
  for (const item of all("#tree li")) item.hidden = !one("a:not([hidden])", item);
  one("#no-match")?.toggleAttribute("hidden", shownFiles().length > 0);
}

/** @param {string} words */
export function setFilter(words) {
  filterBox().value = words;
  filter();
}

/**
 * On a narrow screen the tree is a sheet over the files. On a wide one it is always there.
 * @param {boolean} isShown
 */
export function showTree(isShown) {
  one("#sidebar")?.classList.toggle("shown", isShown);
  markButton();
}

function markButton() {
  one("#to-files")?.setAttribute("aria-expanded", String(one("#sidebar.shown") !== null));
}

export function startTree() {
  if (!one("#sidebar")) return;
  on("click", "#to-files", () => showTree(!one("#sidebar.shown")));
  addEventListener("click", ({ target }) => {
    if (around(target, "#tree a") || !around(target, "#sidebar, #to-files")) showTree(false);
  });
  on("input", "#filter", filter);
  whenever("files-listed", filter);
  whenever("updated", markButton);
  markButton();
  addEventListener("scroll", () => requestAnimationFrame(markCurrent), { passive: true });
  requestAnimationFrame(markCurrent);
}
