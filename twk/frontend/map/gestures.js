// Pointer, wheel and touch input. Plotly handles box zoom, panning by drag and the lasso.

/** @import { RowMap } from "./row_map.js" */
import { addRotation, panViewport, zoomViewport } from "./viewport.js";

const MAX_CLICK_DISTANCE = 5;
const PIXELS_PER_RADIAN = 150;
const WHEEL_PIXELS_PER_DOUBLING = 240;
const CONTROLS = ".modebar, .twk-rowmap-inspector";

/** @typedef {{clientX: number, clientY: number}} ClientPoint */

/**
 * @param {RowMap} map
 * @param {ClientPoint} point
 */
function getPixel({ stage }, { clientX, clientY }) {
  const { left, top } = stage.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/**
 * Return a point as fractions of the plot area, from its lower left corner.
 * @param {RowMap} map
 * @param {ClientPoint} point
 */
function getAnchor(map, point) {
  const [x, y] = getPixel(map, point);
  const { left, top, width, height } = map.camera;
  return [(x - left) / width, 1 - (y - top) / height];
}

/** @param {Event} event */
const isOnControl = ({ target }) => target instanceof Element && target.closest(CONTROLS) !== null;

/**
 * Track one press until its release. Plotly covers the page during a drag, so the listeners are on the window.
 * @param {RowMap} map
 * @param {PointerEvent} press
 */
function trackPress(map, press) {
  const start = map.getViewport();
  const controller = new AbortController();
  const { signal } = controller;
  let isClick = true;

  /** @param {PointerEvent} event */
  const handleMove = ({ clientX, clientY }) => {
    const offset = [clientX - press.clientX, clientY - press.clientY];
    isClick &&= Math.hypot(...offset) <= MAX_CLICK_DISTANCE;
    if (isClick || !map.camera.is3d) return;
    const angles = offset.map((distance) => distance / PIXELS_PER_RADIAN);
    map.setViewport({ ...start, rotation: addRotation(start.rotation, angles) });
  };
  /** @param {PointerEvent} event */
  const handleRelease = (event) => {
    controller.abort();
    if (isClick) map.handleClick(getPixel(map, event), event.pointerType === "touch");
  };
  addEventListener("pointermove", handleMove, { signal });
  addEventListener("pointerup", handleRelease, { signal });
  addEventListener("pointercancel", () => controller.abort(), { signal });
  // A second finger starts a pinch.
  addEventListener("pointerdown", () => controller.abort(), { signal, capture: true });
}

/**
 * Two fingers zoom and pan. One finger is left to scroll the page.
 * @param {RowMap} map
 */
function listenForPinch(map) {
  /** @param {TouchList} touches */
  const measurePinch = ({ 0: first, 1: second }) => {
    const midpoint = { clientX: (first.clientX + second.clientX) / 2, clientY: (first.clientY + second.clientY) / 2 };
    const distance = Math.hypot(first.clientX - second.clientX, first.clientY - second.clientY);
    return { anchor: getAnchor(map, midpoint), distance: Math.max(distance, 1), viewport: map.getViewport() };
  };
  /** @type {ReturnType<typeof measurePinch> | null} */
  let start = null;

  /** @param {TouchEvent} event */
  const handleTouch = (event) => {
    if (event.touches.length !== 2 || !map.isReady) return;
    if (event.cancelable) event.preventDefault();
    event.stopPropagation();
    const current = measurePinch(event.touches);
    if (event.type === "touchstart" || !start) {
      start = current;
      return;
    }
    const zoomed = zoomViewport(start.viewport, current.distance / start.distance, start.anchor);
    const offset = start.anchor.map((fraction, axis) => fraction - current.anchor[axis]);
    map.setViewport(panViewport(zoomed, offset));
  };
  map.stage.addEventListener("touchstart", handleTouch, { passive: false, capture: true });
  map.stage.addEventListener("touchmove", handleTouch, { passive: false, capture: true });
}

/** @param {RowMap} map */
export function listenForGestures(map) {
  const { stage } = map;
  stage.addEventListener("pointermove", (event) => {
    if (event.pointerType !== "touch") map.handleHover(event.buttons || isOnControl(event) ? null : getPixel(map, event));
  });
  stage.addEventListener("pointerleave", ({ pointerType }) => {
    if (pointerType !== "touch") map.handleHover(null);
  });
  stage.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary || isOnControl(event) || !map.isReady) return;
    stage.focus({ preventScroll: true, focusVisible: false });
    trackPress(map, event);
  });
  /** @param {WheelEvent} event */
  const handleWheel = (event) => {
    // The wheel scrolls the page until the map has the focus. A touchpad reports a pinch as a wheel with Ctrl.
    const isZoom = event.ctrlKey || document.activeElement === stage;
    if (!isZoom || isOnControl(event) || !map.isReady) return;
    event.preventDefault();
    const factor = 2 ** (-event.deltaY / WHEEL_PIXELS_PER_DOUBLING);
    map.setViewport(zoomViewport(map.getViewport(), factor, getAnchor(map, event)));
  };
  stage.addEventListener("wheel", handleWheel, { passive: false });
  listenForPinch(map);
}
