// Keeping the page up to date, and telling Postern what the owner has been shown.
//
// A browser opens only six connections to one server, so one tab waits for news and passes it on to the others.
// What an agent does in a turn is no news, since it would wake every run too. A page that shows it has a pulse, and asks.

import { all, announce, keepingFocus, one, parse } from "./dom.js";
import { restoreDrafts } from "./drafts.js";
import { morph } from "./morph.js";
import { hearCalls } from "./notifications.js";
import { Failure, get, post, report } from "./requests.js";

/** @typedef {{ stamp: string, waiting: number, calls: import("./notifications.js").Call[] }} Standing */
/** @typedef {Standing & { sites: Record<string, Standing> }} News Of all repositories, and of each. `null` in its place means that Postern didn't answer. */

const RETRY_MILLISECONDS = 2000;
/** However quick its pulse, a page spends at most one part in this many on updates. */
const RESTING_FACTOR = 10;
const MAX_REST_MILLISECONDS = 5000;
const page = /** @type {HTMLElement} */ (one("#page"));
const title = document.title;
const { top, root = "" } = document.body.dataset;
let newestStamp = page.dataset.stamp;
let stampOfAll = "";
/** Updates run one after another, so that an older copy never follows a newer one. */
let queue = Promise.resolve();
let isQueued = false;
let pulseTimer = 0;
let isWaitingForNews = false;

/** Resolves once Postern knows of all that has been on the screen. */
export const settled = () => queue;

/** Fetches the page again, and takes its live parts. */
export function update() {
  if (isQueued) return queue;
  isQueued = true;
  queue = queue.then(async () => {
    isQueued = false;
    const startedAt = performance.now();
    try {
      await tellSeen();
      // An empty address is the page's own.
      if (page.dataset.update !== undefined) take(parse(await get(page.dataset.update || location.href)));
      await tellSeen();
      showTrouble(null);
    } catch (error) {
      showTrouble(error);
    }
    keepPulse((performance.now() - startedAt) * RESTING_FACTOR);
  });
  return queue;
}

/** @param {number} shortestRest */
function keepPulse(shortestRest) {
  clearTimeout(pulseTimer);
  if (!page.dataset.pulse) return;
  const rest = Math.min(Math.max(Number(page.dataset.pulse), shortestRest), MAX_REST_MILLISECONDS);
  pulseTimer = setTimeout(() => document.hidden || update(), rest);
}

/** A tab in the background has shown the owner nothing. */
async function tellSeen() {
  const address = page.dataset.seen;
  if (!address || document.hidden) return;
  await post(address);
  delete page.dataset.seen;
}

/** @param {DocumentFragment} fresh */
function take(fresh) {
  const scrolledBack = all("[data-follows]").filter((log) => !isAtEnd(log));
  const untold = page.dataset.seen;
  keepingFocus(() => {
    for (const part of all("[data-live]", fresh)) {
      const shown = document.getElementById(part.id);
      if (shown) morph(shown, part);
    }
    announce("updated", fresh);
    restoreDrafts();
  });
  if (untold) page.dataset.seen ??= untold;
  for (const log of all("[data-follows]")) if (!scrolledBack.includes(log)) scrollToEnd(log);
}

/** @param {HTMLElement} log */
export const isAtEnd = (log) => log.scrollHeight - log.scrollTop - log.clientHeight <= 24;

/** @param {HTMLElement} log */
export function scrollToEnd(log) {
  log.scrollTop = log.scrollHeight;
}

/** @param {unknown} error */
function showTrouble(error) {
  const banner = /** @type {HTMLElement} */ (one("#trouble"));
  if (error) report(error, banner);
  else banner.replaceChildren();
}

function catchUp() {
  const isBehind = newestStamp !== page.dataset.stamp || page.dataset.seen || one("#trouble > *");
  if (isBehind && !document.hidden) update();
}

/** @param {News | null} news */
function hear(news) {
  if (!news) return showTrouble(new Failure());
  const { stamp, waiting } = news.sites[root] ?? news;
  const count = /** @type {HTMLElement} */ (one("#waiting"));
  Object.assign(count, { textContent: waiting, hidden: !waiting, ariaLabel: `${waiting} waiting` });
  document.title = waiting ? `(${waiting}) ${title}` : title;
  newestStamp = stamp;
  stampOfAll = news.stamp;
  hearCalls(news.sites, isWaitingForNews);
  catchUp();
}

/**
 * @param {string} [after] The stamp that is no news.
 * @returns {Promise<News | null>}
 */
const ask = (after) => get(after ? `${top}/news?${after}` : `${top}/news`).then(JSON.parse, () => null);

export function startLive() {
  const name = `news ${top}`;
  const channel = new BroadcastChannel(name);
  channel.onmessage = (message) => hear(message.data);
  document.addEventListener("visibilitychange", () => {
    catchUp();
    keepPulse(0);
  });
  all("[data-follows]").forEach(scrollToEnd);
  keepPulse(0);
  catchUp();
  ask().then((first) => {
    hear(first);
    navigator.locks.request(name, async () => {
      isWaitingForNews = true;
      for (;;) {
        const news = await ask(stampOfAll);
        channel.postMessage(news);
        hear(news);
        if (!news) await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      }
    });
  });
}
