// Comments that the owner has begun, perhaps in a folded file or on another tab. No review is sent, and no task is ended,
// without a word about them.

import { all, make, one, whenever } from "./dom.js";
import { discardDraft, drafts } from "./drafts.js";
import { post } from "./requests.js";

const begunComments = () => drafts().filter((draft) => draft.action && draft.text.trim());

/** @param {ReturnType<typeof drafts>[number]} draft */
function rowFor(draft) {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true, value: draft.id });
  const remove = make("button", "small quiet", "Discard");
  const words = make("span", "", make("bdi", "muted", draft.comment ?? ""), make("bdi", "lines", draft.text));
  const row = make("li", "", make("label", "", box, words), remove);
  remove.setAttribute("type", "button");
  remove.onclick = () => {
    discardDraft(draft.id);
    row.remove();
    one("#summary")?.focus();
  };
  return row;
}

/** @param {HTMLElement} dialog */
function list(dialog) {
  const begun = begunComments();
  one("#begun-rows", dialog)?.replaceChildren(...begun.map(rowFor));
  const comments = begun.length === 1 ? "a comment" : `${begun.length} comments`;
  one(".draft-count", dialog)?.replaceChildren(...(begun.length ? [`You have begun ${comments} that the agent has not been sent.`] : []));
}

/** Makes a pending comment of each draft that is ticked in the review's dialog. */
export async function addTickedDrafts() {
  for (const box of /** @type {HTMLInputElement[]} */ (all("#begun-rows :checked"))) {
    const draft = begunComments().find(({ id }) => id === box.value);
    if (draft?.action) await post(draft.action, new URLSearchParams({ text: draft.text, pending: "true" }));
    discardDraft(box.value);
    box.closest("li")?.remove();
  }
}

export function startUnsent() {
  whenever("opened", list);
}
