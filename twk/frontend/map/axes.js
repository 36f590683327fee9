// The map's plotly figure, which has axes and interactions but no visible data.

/* global Plotly */
/** @import { AxisGeometry, DrawContext, MapData, Viewport } from "./types.js" */
import { truncateText } from "./format.js";
import { computeTicks } from "./ticks.js";

/** The axis range of a 3-D view, whose box is projected into a unit square around the origin. */
const RANGE_3D = [-0.5, 0.5];
const PIXELS_PER_TICK = [64, 40];
const CHARACTER_WIDTH = 7;
const MIN_TITLE_LENGTH = 8;
const MAX_LABEL_LENGTH = 24;
/** The longest loading arrow, as a fraction of the plot area's shorter side. */
const LOADING_LENGTH = 0.3;
const LABEL_LINE_HEIGHT = 14;

/**
 * Escape the tags and entities that plotly would interpret.
 * @param {string} text
 */
export function escapePlotlyText(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

/**
 * @param {MapData} data
 * @param {string | false} dragmode
 */
export function buildAxesFigure({ frame, axes, extent, featureCount, viewKey }, dragmode) {
  if (axes.length === 3) {
    const axis = { range: RANGE_3D, visible: false };
    const margin = { l: 0, r: 0, t: 0, b: 0 };
    const layout = { xaxis: axis, yaxis: { ...axis, scaleanchor: "x" }, dragmode: false, margin, uirevision: viewKey };
    return { data: [], layout };
  }
  const [xaxis, yaxis] = axes.map(({ title, scale, categories }, index) => ({
    title: { text: escapePlotlyText(title), standoff: 6, font: { size: 13 } },
    range: [frame.low[index], frame.low[index] + frame.span[index]],
    showgrid: false,
    showline: true,
    mirror: true,
    // Automatic margins would resize the plot area whenever a zoom changes the tick labels.
    automargin: false,
    tickangle: 0,
    ...((scale || categories) && {
      tickmode: "array",
      tickvals: categories?.map(([position]) => position) ?? [],
      ticktext: categories?.map(([, name]) => escapePlotlyText(name)) ?? [],
    }),
  }));
  if (frame.isToScale) Object.assign(yaxis, { scaleanchor: "x", scaleratio: 1 });
  if (featureCount === 1) Object.assign(yaxis, { showticklabels: false, fixedrange: true });
  // Two transparent points let Autoscale reach the farthest rows, and enable the selection tools.
  const data = [{ x: extent[0], y: extent[1], mode: "markers", opacity: 0, hoverinfo: "none" }];
  const newselection = { line: { color: "#8a94a0", width: 2 } };
  const margin = { l: 58, r: 2, t: 2, b: 42 };
  return { data, layout: { xaxis, yaxis, dragmode, margin, newselection, uirevision: viewKey } };
}

/**
 * Fit the axis titles to the plot area, and update the ticks of the axes that show a column's own units.
 * @param {any} plot
 * @param {MapData} data
 * @param {AxisGeometry} geometry
 */
export async function updateAxisLabels(plot, { axes }, { xRange, yRange, width, height }) {
  if (axes.length === 3) return;
  /** @type {Record<string, unknown>} */
  const update = {};
  axes.forEach(({ title, scale }, index) => {
    const [axisName, range, length] = index === 0 ? ["xaxis", xRange, width] : ["yaxis", yRange, height];
    const drawn = plot.layout[axisName];
    const ticks = scale && computeTicks(scale, range, Math.max(2, length / PIXELS_PER_TICK[index]));
    const suffix = ticks?.offsetText ? `, relative to ${ticks.offsetText}` : "";
    const maxLength = Math.max(MIN_TITLE_LENGTH, Math.floor(length / CHARACTER_WIDTH) - suffix.length);
    const text = escapePlotlyText(truncateText(title, maxLength) + suffix);
    if (text && text !== drawn.title.text) update[`${axisName}.title.text`] = text;
    if (!ticks || String([ticks.tickvals, ticks.ticktext]) === String([drawn.tickvals, drawn.ticktext])) return;
    update[`${axisName}.tickvals`] = ticks.tickvals;
    update[`${axisName}.ticktext`] = ticks.ticktext;
  });
  if (Object.keys(update).length > 0) await Plotly.relayout(plot, update);
}

/**
 * Return the origin and the unit of frame coordinates on the two plotly axes.
 * @param {MapData} data
 */
function getPlaneFrame({ frame }) {
  const span = RANGE_3D[1] - RANGE_3D[0];
  return frame.span.length === 2 ? frame : { low: [RANGE_3D[0], RANGE_3D[0]], span: [span, span] };
}

/**
 * @param {MapData} data
 * @param {AxisGeometry} geometry
 * @returns {Viewport}
 */
export function readViewport(data, { xRange, yRange }) {
  const { low, span } = getPlaneFrame(data);
  const [x, y] = [xRange, yRange].map((range, axis) => range.map((value) => (value - low[axis]) / span[axis]));
  return { x, y };
}

/**
 * @param {any} plot
 * @param {MapData} data
 * @param {Viewport} viewport
 */
export function applyViewport(plot, data, { x, y }) {
  const { low, span } = getPlaneFrame(data);
  const ranges = [x, data.featureCount === 1 ? [0, 1] : y];
  const [xRange, yRange] = ranges.map((range, axis) => range.map((value) => low[axis] + value * span[axis]));
  return Plotly.relayout(plot, { "xaxis.range": xRange, "yaxis.range": yRange });
}

/**
 * Draw the box and the axis titles of a 3-D view.
 * @param {DrawContext} context
 * @param {MapData} data
 */
export function drawBox({ surface, camera, theme }, { axes }) {
  for (let corner = 0; corner < 8; corner++) {
    const start = [corner & 1, (corner >> 1) & 1, corner >> 2];
    start.forEach((coordinate, axis) => {
      const isTitledEdge = corner === (axis === 2 ? 2 : 0);
      const points = [...camera.toPixel(start), ...camera.toPixel(start.with(axis, 1))];
      if (coordinate === 0) surface.drawLine(points, { stroke: theme.ink, alpha: isTitledEdge ? 0.6 : 0.15 });
    });
  }
  const titlePositions = [
    [0.6, -0.1, -0.05],
    [-0.1, 0.6, -0.1],
    [0, 1, 1.08],
  ];
  axes.forEach(({ title }, axis) => {
    const text = truncateText(title, MAX_LABEL_LENGTH);
    const [x, y] = camera.toPixel(titlePositions[axis]);
    surface.drawText(text, clampLabelCenter(x, text, camera), y, { fill: theme.ink });
  });
}

/**
 * @param {number} x
 * @param {string} text
 * @param {DrawContext["camera"]} camera
 */
function clampLabelCenter(x, text, { left, width }) {
  const margin = (CHARACTER_WIDTH * text.length) / 2 + 4;
  return Math.min(left + width - margin, Math.max(left + margin, x));
}

/**
 * Draw a biplot arrow for each loading, from the center of the plot area.
 * @param {DrawContext} context
 * @param {MapData} data
 */
export function drawLoadings({ surface, camera, theme }, { loadings, frame }) {
  const offsets = loadings.map(({ direction }) => {
    const pixel = camera.toPixel(direction.map((value, axis) => value / frame.span[axis]));
    return [pixel[0] - camera.origin[0], pixel[1] - camera.origin[1]];
  });
  const maxLength = Math.max(...offsets.map(([x, y]) => Math.hypot(x, y)));
  const factor = (LOADING_LENGTH * Math.min(camera.width, camera.height)) / maxLength;
  const [centerX, centerY] = [camera.left + camera.width / 2, camera.top + camera.height / 2];
  /** @type {{x: number, y: number, width: number}[]} */
  const labelBoxes = [];
  offsets.forEach(([offsetX, offsetY], index) => {
    const [x, y] = [centerX + factor * offsetX, centerY + factor * offsetY];
    const angle = Math.atan2(offsetY, offsetX);
    const getBarb = (/** @type {number} */ turn) => [x - 7 * Math.cos(angle + turn), y - 7 * Math.sin(angle + turn)];
    const style = { stroke: theme.ink, alpha: 0.55, width: 1.2 };
    surface.drawLine([centerX, centerY, x, y, ...getBarb(0.4), x, y, ...getBarb(-0.4)], style);

    const text = truncateText(loadings[index].name, MAX_LABEL_LENGTH);
    const width = CHARACTER_WIDTH * text.length;
    const labelX = clampLabelCenter(x + Math.cos(angle) * (width / 2 + 4), text, camera);
    const box = { x: labelX, y: y + 10 * Math.sin(angle), width };
    const overlapsBox = (/** @type {typeof box} */ other) =>
      Math.abs(other.x - box.x) < (other.width + width) / 2 && Math.abs(other.y - box.y) < LABEL_LINE_HEIGHT;
    while (labelBoxes.some(overlapsBox)) box.y += offsetY < 0 ? -2 : 2;
    labelBoxes.push(box);
    surface.drawText(text, box.x, box.y, { fill: theme.ink, stroke: theme.paper, width: 3 });
  });
}
