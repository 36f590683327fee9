// Axis ticks in a column's own units, for plot coordinates that are a monotonic transform of them.

/** @import { AxisScale } from "./types.js" */

/** An axis whose slope changes by less than this factor over the visible range gets evenly spaced values. */
const MAX_LINEAR_SLOPE_RATIO = 3;
/** Leading digits of the ticks on a logarithmic axis, in order of preference. */
const LOG_MANTISSAS = [1, 3, 2, 5];
const MAX_DECADES = 40;
/** Longer labels would overlap, so they are written relative to an offset. */
const MAX_LABEL_LENGTH = 7;

/**
 * Interpolate linearly between knots, and extrapolate beyond them.
 * @param {number[]} inputs Ascending.
 * @param {number[]} outputs
 * @param {number} input
 */
export function interpolateKnots(inputs, outputs, input) {
  const firstAbove = inputs.findIndex((knot) => knot > input);
  const upper = firstAbove < 0 ? inputs.length - 1 : Math.max(firstAbove, 1);
  const fraction = (input - inputs[upper - 1]) / (inputs[upper] - inputs[upper - 1]);
  return outputs[upper - 1] + fraction * (outputs[upper] - outputs[upper - 1]);
}

/**
 * @param {number} low
 * @param {number} high
 * @param {number} maxCount
 */
function listLinearValues(low, high, maxCount) {
  const minStep = (high - low) / maxCount;
  const power = 10 ** Math.floor(Math.log10(minStep));
  const step = power * ([1, 2, 5].find((mantissa) => mantissa * power >= minStep) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/**
 * List zero and round values of both signs, roundest first.
 * @param {number} low
 * @param {number} high
 */
function listLogValues(low, high) {
  const maxExponent = Math.floor(Math.log10(Math.max(Math.abs(low), Math.abs(high))));
  const powers = Array.from({ length: MAX_DECADES }, (_, index) => 10 ** (maxExponent - index));
  const values = LOG_MANTISSAS.flatMap((mantissa) => powers.flatMap((power) => [mantissa * power, -mantissa * power]));
  return [0, ...values].filter((value) => value >= low && value <= high);
}

/** @param {number} value */
export function formatTick(value) {
  const magnitude = Math.abs(value);
  if (magnitude === 0) return "0";
  if (magnitude >= 1e15 || magnitude < 1e-4) return Number(value.toPrecision(12)).toExponential().replaceAll("-", "−");
  const notation = magnitude >= 1e4 ? "compact" : "standard";
  return value.toLocaleString("en", { maximumSignificantDigits: 12, notation, useGrouping: false }).replace("-", "−");
}

/**
 * @param {AxisScale} scale
 * @param {number[]} range The visible range, in plot coordinates.
 * @param {number} maxCount The number of labels that fit.
 * @returns {{tickvals: number[], ticktext: string[], offsetText: string}} `offsetText` is empty if there is no offset.
 */
export function computeTicks({ positions, values, limits }, range, maxCount) {
  const toValue = (/** @type {number} */ position) => interpolateKnots(positions, values, position);
  const toPosition = (/** @type {number} */ value) => interpolateKnots(values, positions, value);
  const span = range[1] - range[0];
  const [low, high] = range.map(toValue);
  if (!(high > low)) return { tickvals: [], ticktext: [], offsetText: "" };
  const quartiles = [0, 0.25, 0.5, 0.75, 1].map((fraction) => toValue(range[0] + fraction * span));
  const slopes = quartiles.slice(1).map((value, index) => value - quartiles[index]);
  const isLinear = Math.max(...slopes) < MAX_LINEAR_SLOPE_RATIO * Math.min(...slopes);

  const isAllowed = (/** @type {number} */ value) => value >= limits[0] && value <= limits[1];
  const selected = isLinear ? listLinearValues(low, high, maxCount).filter(isAllowed) : [];
  for (const value of isLinear ? [] : listLogValues(low, high).filter(isAllowed)) {
    const position = toPosition(value);
    if (selected.every((other) => Math.abs(toPosition(other) - position) >= span / maxCount)) selected.push(value);
  }
  selected.sort((first, second) => first - second);
  const tickvals = selected.map(toPosition);
  const ticktext = selected.map(formatTick);
  if (!isLinear || selected.length < 2 || ticktext.every((text) => text.length <= MAX_LABEL_LENGTH)) {
    return { tickvals, ticktext, offsetText: "" };
  }
  const offsetText = ticktext.reduce((shortest, text) => (text.length < shortest.length ? text : shortest));
  const offsetIndex = ticktext.indexOf(offsetText);
  const step = Number((selected[1] - selected[0]).toPrecision(1));
  const formatDifference = (/** @type {number} */ steps) => `${steps > 0 ? "+" : ""}${formatTick(steps * step)}`;
  return { tickvals, ticktext: selected.map((_, index) => formatDifference(index - offsetIndex)), offsetText };
}
