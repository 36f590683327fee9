// Keyboard input. Unmodified arrows, Space and the Page keys are left to the step player.

/** @import { RowMap } from "./row_map.js" */
import { addRotation, panViewport, zoomViewport } from "./viewport.js";

const ZOOM_FACTOR = 2;
const PAN_FRACTION = 0.2;
const ROTATION_RADIANS = 0.15;

export const KEYBOARD_HELP =
  "+ and − zoom, 0 resets, Shift and an arrow moves, N and P go through the rows, Enter pins one, Esc unpins";

/** @type {Record<string, number[]>} */
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/**
 * @param {RowMap} map
 * @param {number[]} direction
 */
function moveViewport(map, direction) {
  const viewport = map.getViewport();
  const angles = direction.map((sign) => sign * ROTATION_RADIANS);
  const offset = direction.map((sign) => sign * PAN_FRACTION);
  const rotated = { ...viewport, rotation: addRotation(viewport.rotation, angles) };
  map.setViewport(map.camera.is3d ? rotated : panViewport(viewport, offset));
}

/**
 * Return the action for a key press, if it has one.
 * @param {RowMap} map
 * @param {KeyboardEvent} event
 * @returns {(() => unknown) | undefined}
 */
function getAction(map, { key, shiftKey, target }) {
  if (key === "Escape") return () => map.clearMarkers();
  if (target !== map.stage) return undefined;
  if (shiftKey && key in ARROW_DIRECTIONS) return () => moveViewport(map, ARROW_DIRECTIONS[key]);
  const zoomIn = () => map.setViewport(zoomViewport(map.getViewport(), ZOOM_FACTOR));
  /** @type {Record<string, () => unknown>} */
  const actions = {
    "+": zoomIn,
    "=": zoomIn,
    "-": () => map.setViewport(zoomViewport(map.getViewport(), 1 / ZOOM_FACTOR)),
    0: () => map.setViewport({ x: [0, 1], y: [0, 1] }),
    n: () => map.rows.moveCursor(1),
    p: () => map.rows.moveCursor(-1),
    enter: () => map.rows.pinCursor(),
    s: () => map.selectViewport(),
    "/": () => map.toolbar?.searchInput.focus(),
  };
  return actions[key.toLowerCase()];
}

/** @param {RowMap} map */
export function listenForKeys(map) {
  map.stage.addEventListener("keydown", (event) => {
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    const action = map.isReady && !hasModifier && getAction(map, event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  });
}
