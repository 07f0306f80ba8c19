// Small helpers for finding and making elements.

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export const one = (selector, within = document) => /** @type {HTMLElement | null} */ (within.querySelector(selector));

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 */
export const all = (selector, within = document) => /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/**
 * The nearest element that fits, from `start` upwards.
 * @param {EventTarget | null} start
 * @param {string} selector
 */
export const around = (start, selector) =>
  start instanceof Element ? /** @type {HTMLElement | null} */ (start.closest(selector)) : null;

/**
 * Handles an event for every element that fits, now or later.
 * @template {keyof DocumentEventMap} Type
 * @param {Type} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[Type]) => unknown} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = around(event.target, selector);
    if (element) handle(element, event);
  });
}

/** @param {string} html Only ever from Postern's own templates, which escape all else. */
export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/**
 * Runs `change`, and gives the focus back if that moved or replaced the element which had it.
 * @param {() => void} change
 */
export function keepingFocus(change) {
  const focused = document.activeElement;
  change();
  const same = focused?.isConnected ? focused : document.getElementById(focused?.id ?? "");
  if (same instanceof HTMLElement && document.activeElement !== same) same.focus({ preventScroll: true });
}

/**
 * A choice that outlasts the port, which is new each time. It is a cookie, since all other storage is by port.
 * @param {string} name
 */
export const preference = (name) => document.cookie.match(`(?:^| )postern_${name}=([a-z]+)`)?.[1];

/**
 * @param {string} name
 * @param {string} value
 */
export function prefer(name, value) {
  document.cookie = `postern_${name}=${value}; Path=/; Max-Age=31536000; SameSite=Strict`;
}

/**
 * Tells the other scripts of something, where importing them would make a circle.
 * @param {"updated" | "opened" | "discarded" | "lines-shown" | "files-listed"} name
 * @param {unknown} [detail]
 */
export function announce(name, detail) {
  document.dispatchEvent(new CustomEvent(name, { detail }));
}

/**
 * @param {Parameters<typeof announce>[0]} name
 * @param {(detail: any) => unknown} handle
 */
export function whenever(name, handle) {
  document.addEventListener(name, (event) => handle(/** @type {CustomEvent} */ (event).detail));
}

/**
 * Runs `work` once the page as it came is on the screen.
 * @param {() => unknown} work
 */
export function afterFirstPaint(work) {
  requestAnimationFrame(() => setTimeout(work));
}
