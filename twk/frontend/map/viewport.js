// Viewport arithmetic.

/** @import { Rotation, Viewport } from "./types.js" */

const MAX_ELEVATION = 1.5;
/** Positions have 24 bits of precision, so a narrower viewport would show rounding. */
const MIN_SPAN = 1e-5;

/**
 * @param {Viewport} viewport
 * @param {number} factor Above 1 zooms in.
 * @param {number[]} [anchor] The fixed point, as fractions of the viewport from its lower left corner.
 * @returns {Viewport}
 */
export function zoomViewport(viewport, factor, anchor = [0.5, 0.5]) {
  const limitedFactor = Math.min(factor, Math.max(1, (viewport.x[1] - viewport.x[0]) / MIN_SPAN));
  const [x, y] = [viewport.x, viewport.y].map(([low, high], axis) => {
    const fixed = low + anchor[axis] * (high - low);
    return [fixed + (low - fixed) / limitedFactor, fixed + (high - fixed) / limitedFactor];
  });
  return { ...viewport, x, y };
}

/**
 * @param {Viewport} viewport
 * @param {number[]} offset As fractions of the viewport's width and height.
 * @returns {Viewport}
 */
export function panViewport(viewport, offset) {
  const [x, y] = [viewport.x, viewport.y].map(([low, high], axis) => {
    const shift = offset[axis] * (high - low);
    return [low + shift, high + shift];
  });
  return { ...viewport, x, y };
}

/**
 * @param {Viewport} viewport
 * @param {number[]} position
 */
export function centerViewport(viewport, position) {
  const offset = [viewport.x, viewport.y].map(([low, high], axis) => (position[axis] - low) / (high - low) - 0.5);
  return panViewport(viewport, offset);
}

/**
 * @param {Rotation} rotation
 * @param {number[]} angles The changes in azimuth and elevation.
 * @returns {Rotation}
 */
export function addRotation({ azimuth, elevation }, angles) {
  const limitedElevation = Math.min(MAX_ELEVATION, Math.max(-MAX_ELEVATION, elevation + angles[1]));
  return { azimuth: azimuth + angles[0], elevation: limitedElevation };
}
