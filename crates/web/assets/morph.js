// Making an element like a newer copy of itself, in place, so that focus, typing and scrolling carry on.
//
// Children with an id are matched by it, and the rest by their order. The children of `data-own` are the scripts' own.

/**
 * @param {Element} element
 * @param {Element} fresh Its children are used up.
 */
export function morph(element, fresh) {
  // What the owner has opened or closed stays so, until the thing itself enters another state.
  const keepsOpen = element.getAttribute("data-state") === fresh.getAttribute("data-state");
  for (const name of new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === element.getAttribute(name) || (name === "open" && keepsOpen)) continue;
    if (value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  if (!element.hasAttribute("data-own")) morphChildren(element, fresh);
}

/** @param {Node | null} node */
const idOf = (node) => (node instanceof Element ? node.getAttribute("id") : null);

/**
 * @param {Element} parent
 * @param {Element} fresh
 */
function morphChildren(parent, fresh) {
  const wanted = new Set([...fresh.children].map(idOf));
  const byId = new Map([...parent.children].map((child) => [idOf(child), child]));
  /** @type {ChildNode | null} */
  let next = parent.firstChild;
  /** @param {(node: ChildNode) => boolean} isSpare */
  const removeWhile = (isSpare) => {
    while (next && isSpare(next)) {
      const spare = next;
      next = next.nextSibling;
      // The owner may be typing in it. If what it would send has become impossible, Postern says so then.
      if (!(spare instanceof HTMLDialogElement && spare.open)) spare.remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    const id = idOf(child);
    const known = id ? byId.get(id) : undefined;
    // Moving an element would take its focus and close its dialog, so what is in its way goes instead.
    removeWhile((node) => (idOf(node) ? !wanted.has(idOf(node)) : known !== undefined));
    const match = id ? known : idOf(next) ? null : next;
    if (match?.nodeName !== child.nodeName) {
      parent.insertBefore(child, next);
      continue;
    }
    if (match === next) next = match.nextSibling;
    else parent.insertBefore(match, next);
    if (match instanceof Element && child instanceof Element) morph(match, child);
    else if (match.nodeValue !== child.nodeValue) match.nodeValue = child.nodeValue;
  }
  removeWhile(() => true);
}
