// The player's keys, which also work while the focus is elsewhere on the page.

/** @import { Player } from "./player.js" */
/** @import { KeyScope } from "./types.js" */

const ARROW_KEY_CONTROLS =
  "input, textarea, select, canvas, [contenteditable], [role=slider], [role=radio], [role=tab], [role=listbox], [role=grid]";
const TEXT_FIELDS = "textarea, [contenteditable], input:not([type=range], [type=checkbox], [type=radio])";
const POPUPS = "[role=dialog], [role=listbox], [role=combobox][aria-expanded=true]";

/**
 * @typedef {object} KeyTarget The element that has the focus.
 * @property {boolean} isInside Whether it is part of the player.
 * @property {boolean} usesArrows
 * @property {boolean} usesSpace
 * @property {boolean} isPopup
 */

/**
 * Return whether the player handles `key`, instead of the focused element or the browser.
 * @param {string} key
 * @param {KeyScope} scope
 * @param {KeyTarget} target
 */
export function shouldHandleKey(key, scope, { isInside, usesArrows, usesSpace, isPopup }) {
  if (key === " " && usesSpace) return false;
  if (isInside) return true;
  if (scope === "focus" || isPopup) return false;
  // A presentation remote sends only these two, so they take precedence over any control.
  if (key === "PageDown" || key === "PageUp") return scope === "page";
  return !usesArrows && (scope === "page" || ![" ", "Home", "End"].includes(key));
}

/**
 * @param {Player} player
 * @param {KeyboardEvent} event
 * @returns {(() => void) | undefined}
 */
function getAction(player, { key, shiftKey }) {
  if (/^\d$/.test(key)) return () => player.seekStage((Number(key) + 9) % 10);
  /** @param {number} offset */
  const move = (offset) =>
    shiftKey ? player.seekStage(player.stageIndex + offset) : player.seek(player.frameIndex + offset);
  /** @type {Record<string, () => void>} */
  const actions = {
    ArrowLeft: () => move(-1),
    ArrowRight: () => move(1),
    PageUp: () => move(-1),
    PageDown: () => move(1),
    Home: () => player.seek(0),
    End: () => player.seek(Infinity),
    " ": () => player.togglePlayback(),
  };
  return actions[key];
}

export class PlayerKeyboard {
  /** @type {KeyScope} */
  scope = "arrows";
  /** Whether the user's last input completed an edit: a click outside a text field, or Enter. */
  #isEditComplete = false;
  #player;

  /**
   * @param {Player} player
   * @param {AbortSignal} signal
   */
  constructor(player, signal) {
    this.#player = player;
    addEventListener("keydown", (event) => this.#handleKey(event), { capture: true, signal });
    const handlePointer = (/** @type {Event} */ event) => {
      this.#isEditComplete = !(/** @type {Element} */ (event.composedPath()[0]).matches?.(TEXT_FIELDS));
    };
    addEventListener("pointerup", handlePointer, { capture: true, signal });
  }

  /** Take the focus from the control that has just changed the run, unless the user is still editing. */
  claimFocus() {
    const isInPopup = document.activeElement?.closest(POPUPS);
    if (this.scope !== "focus" && this.#isEditComplete && !isInPopup) this.#player.focus();
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const player = this.#player;
    const { key, shiftKey } = event;
    this.#isEditComplete = key === "Enter";
    const element = /** @type {Element} */ (event.composedPath()[0]);
    if (!player.frames.length || !player.root.isConnected || event.altKey || event.ctrlKey || event.metaKey) return;
    if (key === "Escape") player.seek(player.frameIndex);
    const isMapKey = element.matches?.(".twk-rowmap-stage") && (shiftKey || key === "0");
    const action = getAction(player, event);
    if (!action || isMapKey) return;
    const target = {
      isInside: player.root.contains(element),
      usesArrows: Boolean(element.closest?.(ARROW_KEY_CONTROLS)),
      usesSpace: Boolean(element.closest?.("button, summary")),
      isPopup: Boolean(element.closest?.(`${POPUPS}, textarea`)),
    };
    if (!shouldHandleKey(key, this.scope, target)) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }
}
