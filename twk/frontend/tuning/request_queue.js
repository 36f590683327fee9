// Sends changed settings to the host once the user pauses, and recognizes answers that are out of date.

/** @import { Settings } from "./types.js" */

/** Key presses come in bursts, of which only the last value matters. */
const DEBOUNCE_MILLISECONDS = 300;

export class RequestQueue {
  /** @type {Settings} The changes that the host has not confirmed. A later request may replace an unread one. */
  #changes = {};
  #hasUnsentChanges = false;
  #isDragging = false;
  #lastRequestId = 0;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  #send;

  /** @param {(request: {id: number, values: Settings}) => void} send */
  constructor(send) {
    this.#send = send;
  }

  /** @param {Settings} changes */
  addChanges(changes) {
    Object.assign(this.#changes, changes);
    this.#hasUnsentChanges = true;
    clearTimeout(this.#timer);
    if (!this.#isDragging) this.#timer = setTimeout(() => this.flush(), DEBOUNCE_MILLISECONDS);
  }

  startDrag() {
    clearTimeout(this.#timer);
    this.#isDragging = true;
  }

  endDrag() {
    this.#isDragging = false;
    this.flush();
  }

  /** Send the unsent changes now. */
  flush() {
    if (!this.#hasUnsentChanges) return;
    this.#hasUnsentChanges = false;
    this.#send({ id: ++this.#lastRequestId, values: { ...this.#changes } });
  }

  /**
   * Return whether an answer reflects every change so far. Showing any other would undo some of them.
   * @param {number} [answeredRequestId] Undefined if the host does not answer requests.
   */
  acceptAnswer(answeredRequestId) {
    const isStale =
      answeredRequestId !== undefined && (this.#hasUnsentChanges || answeredRequestId < this.#lastRequestId);
    if (isStale) return false;
    this.#lastRequestId = answeredRequestId ?? 0;
    this.#changes = {};
    return true;
  }

  cancel() {
    clearTimeout(this.#timer);
  }
}
