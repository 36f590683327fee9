// The marks that explain a step: grid lines, exclusion zones, numbers, links, centers and their trails.

/** @import { DrawContext } from "../map/types.js" */
/** @import { MarkedRows, Scene, Step, UnitStep } from "./types.js" */
/** @import { UnitGeometry } from "./unit_geometry.js" */
import { drawCenterMarker, drawCross } from "../map/marks.js";
import { OUTLIER } from "../map/regions.js";
import { formatProbability } from "./explain.js";
import { UNASSIGNED, getFormerCluster, isIteration, listCellClusters } from "./scene.js";
import { MIN_LARGE_BOX_SIDE, drawSector } from "./unit_marks.js";

export const CUT_COLOR = "#e5383b";
/** Boxes with a side of at least this many pixels show a number. */
const MIN_NUMBERED_BOX_SIDE = 24;
const MIN_FONT_SIZE = 8;
const GLYPH_ASPECT_RATIO = 0.56;
const MIN_LABELED_PROBABILITY = 0.0005;
const MIN_TRAIL_SEGMENT = 8;
const MAX_THICK_LINKS = 1500;
const MAX_LARGE_CENTERS = 30;
const MAX_LARGE_MARKED_ROWS = 400;
/** A corner beyond this many pixels is too imprecise to align grid lines with. */
const MAX_ANCHOR_DISTANCE = 1e6;
const SELECTED_RING_RADIUS = 19;

/** @typedef {(context: DrawContext, scene: Scene, step: UnitStep, geometry: UnitGeometry) => void} UnitAnnotation */

/** @type {UnitAnnotation} */
export function drawGridLines({ surface, camera, theme }, _, step, { boxSize, boxSide, corners }) {
  if (!boxSize || !corners || boxSide < MIN_LARGE_BOX_SIDE) return;
  const { left, top, width, height } = camera;
  const style = { stroke: theme.ink, alpha: step.regions ? 0.05 : 0.14 };
  const anchor = corners.x.findIndex((x, index) => Math.abs(x) + Math.abs(corners.y[index]) < MAX_ANCHOR_DISTANCE);
  /** @type {(corner: number, start: number, side: number) => number} */
  const findFirstLine = (corner, start, side) => start + ((((corner - start) % side) + side) % side);
  for (let x = findFirstLine(corners.x[anchor], left, boxSize[0]); x < left + width; x += boxSize[0]) {
    surface.drawLine([x, top, x, top + height], style);
  }
  for (let y = findFirstLine(corners.y[anchor], top, boxSize[1]); y < top + height; y += boxSize[1]) {
    surface.drawLine([left, y, left + width, y], style);
  }
}

/** @type {UnitAnnotation} */
export function drawExclusionZones({ surface, camera, theme }, { colors }, { roulette, previous }) {
  if (!roulette?.exclusionRadii) return;
  const [xRadius, yRadius = 100 * camera.height] = roulette.exclusionRadii.map(
    (radius, axis) => radius * camera.scale[axis],
  );
  previous?.centers?.forEach((center, cluster) => {
    if (!center) return;
    const [x, y] = camera.toPixel(center);
    const color = colors[cluster];
    surface.drawEllipse(x, y, xRadius, yRadius, { fill: color, alpha: 0.1, stroke: color, width: 1.5, dash: [6, 4] });
    const end = x + (x < camera.left + camera.width / 2 ? xRadius : -xRadius);
    surface.drawLine([x, y, end, y], { stroke: theme.ink, width: 1.2 });
    surface.drawText("R", (x + end) / 2, y - 9, { fill: theme.ink, stroke: theme.paper, width: 3, size: 14 });
  });
}

/**
 * Return whether boxes show the number that decides this step: their probability, or their density.
 * @param {Step} step
 * @param {UnitGeometry} geometry
 */
export function showsNumbers({ roulette, stage }, { boxSide }) {
  return boxSide >= MIN_NUMBERED_BOX_SIDE && Boolean(roulette || stage === "Threshold");
}

/** @type {UnitAnnotation} */
export function drawNumbers({ surface, theme }, _, step, geometry) {
  if (!showsNumbers(step, geometry)) return;
  const { roulette, set } = step;
  geometry.forEachVisible((index, [left, top, width, height]) => {
    if (roulette && roulette.probabilities[index] < MIN_LABELED_PROBABILITY) return;
    const text = roulette ? formatProbability(roulette, index) : String(set.counts?.[index]);
    const size = Math.min(13, geometry.boxSide / 2.5, width / (GLYPH_ASPECT_RATIO * text.length));
    if (size >= MIN_FONT_SIZE) surface.drawText(text, left + width / 2, top + height / 2, { fill: theme.ink, size });
  });
}

/** @type {UnitAnnotation} */
export function drawLinks({ surface, theme }, { colors }, step, { points: { x, y } }) {
  const { links, labels, regions } = step;
  if (!links) return;
  const { sources, targets, isCut } = links;
  const getEndpoints = (/** @type {number} */ link) => [
    x[sources[link]],
    y[sources[link]],
    x[targets[link]],
    y[targets[link]],
  ];
  const width = sources.length < MAX_THICK_LINKS ? 1.5 : 1;
  for (let link = 0; link < sources.length; link++) {
    const cluster = labels?.[targets[link]] ?? UNASSIGNED;
    // A line would claim the whole cell for a cluster that only some of its rows join.
    if (listCellClusters(step, sources[link]).some((entry) => entry.cluster !== cluster)) continue;
    const stroke = colors[cluster] ?? theme.ink;
    const alpha = regions?.[sources[link]] === OUTLIER ? 0.12 : 0.85;
    if (!isCut?.[link]) surface.drawLine(getEndpoints(link), { stroke, width, alpha });
  }
  isCut?.forEach((isLinkCut, link) => {
    if (!isLinkCut) return;
    const [x0, y0, x1, y1] = getEndpoints(link);
    surface.drawLine([x0, y0, x1, y1], { stroke: CUT_COLOR, width: 2.5, dash: [5, 3] });
    surface.drawEllipse((x0 + x1) / 2, (y0 + y1) / 2, 8, 8, { fill: theme.paper, stroke: CUT_COLOR, width: 2 });
    drawCross(surface, (x0 + x1) / 2, (y0 + y1) / 2, 3.5, { stroke: CUT_COLOR, width: 2 });
  });
}

/** @param {Step} step */
export const showsReassignments = (step) => isIteration(step) && Boolean(step.previous?.labels) && !step.cellRows;

/** @type {UnitAnnotation} */
export function drawReassignments({ surface, theme }, _, step, geometry) {
  if (!showsReassignments(step)) return;
  const style = { stroke: theme.ink, width: geometry.boxSide >= MIN_LARGE_BOX_SIDE ? 2 : 1.2, alpha: 0.8 };
  geometry.forEachVisible((index, [left, top, width, height]) => {
    if (getFormerCluster(step, index) === UNASSIGNED) return;
    if (geometry.boxSize) surface.drawRect(left, top, width, height, style);
    else surface.drawEllipse(left + width / 2, top + height / 2, width / 2 + 2, height / 2 + 2, style);
  });
}

/**
 * Ring the unit that the roulette selected. Its center covers it, so its probability is written outside.
 * @type {UnitAnnotation}
 */
export function drawSelection({ surface, camera, theme }, _, { roulette }, { points }) {
  if (!roulette) return;
  const [x, y] = [points.x[roulette.selectedIndex], points.y[roulette.selectedIndex]];
  surface.drawEllipse(x, y, SELECTED_RING_RADIUS, SELECTED_RING_RADIUS, { stroke: theme.ink, width: 2.5 });
  const textY = y + (y < camera.top + camera.height / 2 ? 1 : -1) * (SELECTED_RING_RADIUS + 12);
  const halfWidth = 4.2 * roulette.selectedText.length + 4;
  const textX = Math.min(Math.max(x, camera.left + halfWidth), camera.left + camera.width - halfWidth);
  surface.drawRect(textX - halfWidth, textY - 9, 2 * halfWidth, 18, { fill: theme.paper, stroke: theme.ink });
  surface.drawText(roulette.selectedText, textX, textY, { fill: theme.ink, size: 14 });
}

/**
 * Draw ambiguous rows in the colors of their two clusters, and highlighted rows in their own.
 * @param {DrawContext} context
 * @param {Scene} scene
 * @param {MarkedRows} markedRows
 */
export function drawMarkedRows({ surface, camera, theme }, { colors }, { coordinates, labels, secondLabels }) {
  const { x, y } = camera.toPixels(coordinates);
  const indices = Array.from(labels.keys()).filter((index) => camera.isVisible(x[index], y[index]));
  // Outlines would merge into patches of the text color where many rows are marked.
  const isLarge = indices.length <= MAX_LARGE_MARKED_ROWS;
  const radius = isLarge ? Math.min(5.5, Math.max(3, Math.min(camera.width, camera.height) / 85)) : 2;
  for (const index of indices) {
    const style = { fill: colors[labels[index]] };
    const secondStyle = { fill: colors[secondLabels?.[index] ?? UNASSIGNED] };
    if (isLarge) {
      surface.drawEllipse(x[index], y[index], radius, radius, { ...style, stroke: theme.paper });
      if (secondStyle.fill) drawSector(surface, [x[index], y[index]], radius - 0.5, [0, 0.5], secondStyle);
    } else {
      surface.drawRect(x[index] - radius, y[index] - radius, 2 * radius, 2 * radius, style);
      if (secondStyle.fill) surface.drawRect(x[index], y[index] - radius, radius, 2 * radius, secondStyle);
    }
  }
}

/**
 * List the pixels of a center since its seed, as x, y, x, y, ..., latest first.
 * @param {DrawContext["camera"]} camera
 * @param {Step} step
 * @param {number} cluster
 */
function listTrailPixels(camera, step, cluster) {
  /** @type {number[]} */
  const trail = [];
  for (let /** @type {Step | undefined} */ past = step; past?.centers?.[cluster]; past = past.previous) {
    const [x, y] = camera.toPixel(past.centers[cluster] ?? []);
    const [lastX, lastY] = trail.slice(-2);
    if (!trail.length || Math.hypot(x - lastX, y - lastY) >= MIN_TRAIL_SEGMENT) trail.push(x, y);
    if (past.stage === "Seeds") break;
  }
  return trail;
}

/**
 * @param {DrawContext} context
 * @param {Scene} scene
 * @param {Step} step
 */
export function drawCenters({ surface, camera, theme }, { colors }, step) {
  const { centers = [], centerOrdinals } = step;
  for (const cluster of isIteration(step) ? centers.keys() : []) {
    const trail = listTrailPixels(camera, step, cluster);
    if (trail.length < 4) continue;
    surface.drawLine(trail, { stroke: theme.paper, width: 5, alpha: 0.8 });
    surface.drawLine(trail, { stroke: theme.ink, width: 2 });
    for (let index = 2; index < trail.length; index += 2) {
      surface.drawEllipse(trail[index], trail[index + 1], 3.5, 3.5, { fill: colors[cluster], stroke: theme.ink });
    }
  }
  centers.forEach((center, cluster) => {
    if (!center) return;
    const [x, y] = camera.toPixel(center);
    if (!centerOrdinals) {
      drawCenterMarker(surface, x, y, cluster, colors[cluster], theme, centers.length <= MAX_LARGE_CENTERS ? 11 : 8);
      return;
    }
    surface.drawEllipse(x, y, 14, 14, { fill: theme.paper, stroke: colors[cluster], width: 3 });
    surface.drawText(centerOrdinals[cluster], x, y, { fill: theme.ink, size: 12 });
  });
}
