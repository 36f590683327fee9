// The only module that reads or writes plotly.js's private fields.

/** @import { AxisGeometry } from "./types.js" */

/**
 * Return the plot area and the ranges as they are drawn now, also during a drag; null before the first draw.
 * @param {any} plot
 * @returns {AxisGeometry | null}
 */
export function getAxisGeometry(plot) {
  const { xaxis, yaxis } = plot._fullLayout ?? {};
  if (!xaxis?._length || !yaxis?._length) return null;
  const box = { left: xaxis._offset, top: yaxis._offset, width: xaxis._length, height: yaxis._length };
  return { ...box, xRange: [...xaxis.range], yRange: [...yaxis.range] };
}

/**
 * @param {any} plot
 * @returns {{width: number, height: number} | null}
 */
export function getDrawnSize(plot) {
  return plot._fullLayout ? { width: plot._fullLayout.width, height: plot._fullLayout.height } : null;
}

/**
 * Set the range that a double click restores. Plotly would otherwise keep that of the first figure drawn in `plot`.
 * @param {any} plot
 * @param {string} axisName
 * @param {number[]} range
 */
export function setHomeRange(plot, axisName, range) {
  const axis = plot._fullLayout?.[axisName];
  if (axis) [axis._rangeInitial0, axis._rangeInitial1] = range;
}
