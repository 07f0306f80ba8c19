// Desktop notifications of what has come to need the owner, once they have turned them on.

import { one, prefer, preference } from "./dom.js";
import { say } from "./requests.js";

/** @typedef {{ key: string, title: string, body: string, address: string }} Call */

/** A task often passes through a state on its way to another. */
const SETTLING_MILLISECONDS = 1500;
const MAX_AT_ONCE = 5;

const button = /** @type {HTMLElement} */ (one("#notifications"));
/**
 * What needs the owner now, by key.
 * @type {Map<string, Call> | null}
 */
let current = null;

const isOn = () => "Notification" in window && preference("notifications") === "on" && Notification.permission === "granted";

/** @param {Call} call */
function notify({ key, title, body, address }) {
  const notification = new Notification(title, { body, tag: key });
  notification.onclick = () => {
    notification.close();
    window.focus();
    location.assign(address);
  };
}

/**
 * Every tab hears the news, and the one that waits for it tells the owner.
 * @param {Record<string, { calls: Call[] }>} sites By the path that each one's pages are under.
 * @param {boolean} isTeller
 */
export function hearCalls(sites, isTeller) {
  const before = current;
  current = new Map();
  for (const [root, { calls }] of Object.entries(sites)) {
    for (const call of calls) {
      const key = `${root} ${call.key}`;
      current.set(key, { ...call, key, address: `${root}/${call.address}` });
    }
  }
  if (!before || !isTeller || !isOn()) return;
  for (const call of [...current.values()].filter(({ key }) => !before.has(key)).slice(0, MAX_AT_ONCE)) {
    setTimeout(() => current?.has(call.key) && notify(call), SETTLING_MILLISECONDS);
  }
}

async function toggle() {
  if (isOn()) {
    prefer("notifications", "off");
    say("Desktop notifications are off.");
  } else if ((await Notification.requestPermission()) === "granted") {
    prefer("notifications", "on");
    say("You will be notified when something needs you, while this page is open in any tab.");
  } else {
    say("The browser doesn't allow notifications from this address. Its site settings can change that.");
  }
  button.ariaPressed = String(isOn());
}

export function startNotifications() {
  if (!("Notification" in window)) return;
  button.hidden = false;
  button.ariaPressed = String(isOn());
  button.onclick = toggle;
}
