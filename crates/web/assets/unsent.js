// Comments that the owner has begun, perhaps in a folded file or on another tab. No review is sent, and no task is ended,
// without a word about them.

import { all, make, one, whenever } from "./dom.js";
import { discardDraft, drafts } from "./drafts.js";
import { post } from "./requests.js";

const begunComments = () => drafts().filter((draft) => draft.action && draft.text.trim());

/**
 * @param {ReturnType<typeof drafts>[number]} draft
 * @param {boolean} canBeSent
 */
function rowFor(draft, canBeSent) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true, value: draft.id });
  const remove = Object.assign(make("button", "small quiet", "Discard"), { type: "button" });
  const words = make("span", "", make("bdi", "muted", draft.comment ?? ""), make("bdi", "lines", draft.text));
  const row = make("li", "", canBeSent ? make("label", "", box, words) : words, remove);
  remove.onclick = () => {
    discardDraft(draft.id);
    row.remove();
    one("#summary")?.focus();
  };
  return row;
}

/** A task that has been cleared away has no form left in which to show them. */
function listLeftUnsent() {
  one("#left-unsent-rows:empty")?.append(...begunComments().map((draft) => rowFor(draft, false)));
}

/** @param {HTMLElement} dialog */
function list(dialog) {
  const begun = begunComments();
  const elsewhere = begun.filter(({ id }) => !dialog.contains(document.getElementById(id)));
  one("#begun-rows", dialog)?.replaceChildren(...elsewhere.map((draft) => rowFor(draft, true)));
  const comments = begun.length === 1 ? "a comment" : `${begun.length} comments`;
  one(".draft-count", dialog)?.replaceChildren(...(begun.length ? [`You have begun ${comments} that the agent has not been sent.`] : []));
}

/**
 * An edit whose comment has been sent or deleted meanwhile becomes a comment of its own.
 * @param {string} action
 * @param {string} text
 */
async function addPending(action, text) {
  const fields = new URLSearchParams({ text, pending: "true" });
  try {
    await post(action, fields);
  } catch (error) {
    if (!action.startsWith("change-pending?")) throw error;
    await post(action.replace("change-pending?", "comment?"), fields);
  }
}

/** Makes a pending comment of each draft that is ticked in the review's dialog. */
export async function addTickedDrafts() {
  for (const box of /** @type {HTMLInputElement[]} */ (all("#begun-rows :checked"))) {
    const draft = begunComments().find(({ id }) => id === box.value);
    if (draft?.action) await addPending(draft.action, draft.text);
    discardDraft(box.value);
    box.closest("li")?.remove();
  }
}

export function startUnsent() {
  whenever("opened", list);
  whenever("updated", listLeftUnsent);
  listLeftUnsent();
}
