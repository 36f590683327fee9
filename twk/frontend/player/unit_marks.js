// The marks of a step's units: core is solid, edge is hollow or pale, and an outlier is a cross.

/** @import { DrawContext, Style, Surface } from "../map/types.js" */
/** @import { Scene, UnitStep } from "./types.js" */
/** @import { UnitGeometry } from "./unit_geometry.js" */
import { drawCross } from "../map/marks.js";
import { CORE, EDGE, OUTLIER } from "../map/regions.js";
import { UNASSIGNED, findMaximum, listCellClusters } from "./scene.js";

/** Boxes with a side of at least this many pixels have a gap between them, and can be hollow. */
export const MIN_LARGE_BOX_SIDE = 7;
const ARC_STEP_RADIANS = 0.25;

/**
 * Return a function from a unit's index and label to its style.
 * @param {Scene} scene
 * @param {UnitStep} step
 * @returns {(index: number, label: number) => Style}
 */
export function createStyleGetter({ colors, neutralColor, undecidedColor }, { regions, roulette, set }) {
  const intensities = roulette?.probabilities ?? (regions ? undefined : set.counts);
  const maxIntensity = findMaximum(intensities ?? []);
  const isCell = set.kind === "cell";
  return (index, label) => {
    const region = regions?.[index] ?? CORE;
    const color = colors[label] ?? neutralColor;
    const hasCluster = label !== UNASSIGNED;
    if (region === OUTLIER) return { stroke: color, width: 1.5 };
    if (region === EDGE) return isCell && hasCluster ? { fill: color, alpha: 0.28 } : { stroke: color, width: 1.1 };
    if (roulette && !roulette.probabilities[index]) return { fill: neutralColor, alpha: 0.35 };
    if (hasCluster && !roulette) return { fill: color, alpha: isCell ? 0.75 : 0.9 };
    if (intensities) return { fill: undecidedColor, alpha: 0.1 + 0.8 * (intensities[index] / maxIntensity) ** 0.7 };
    return isCell ? { fill: undecidedColor, alpha: 0.65 } : { fill: color, alpha: 0.85 };
  };
}

/**
 * Draw a sector of a disc. `range` is in fractions of a clockwise rotation from the top.
 * @param {Surface} surface
 * @param {number[]} center
 * @param {number} radius
 * @param {number[]} range
 * @param {Style} style
 */
export function drawSector(surface, [x, y], radius, range, style) {
  const [start, end] = range.map((fraction) => 2 * Math.PI * fraction);
  const segmentCount = Math.max(1, Math.ceil(((end - start) / ARC_STEP_RADIANS) * Math.sqrt(radius / 6)));
  const points = [x, y];
  for (let segment = 0; segment <= segmentCount; segment++) {
    const angle = start + ((end - start) * segment) / segmentCount;
    points.push(x + radius * Math.sin(angle), y - radius * Math.cos(angle));
  }
  surface.drawLine(points, style);
}

/**
 * @param {Surface} surface
 * @param {number[]} bounds
 * @param {Style} style
 */
function drawBox(surface, [left, top, width, height], style) {
  if (Math.min(width, height) >= MIN_LARGE_BOX_SIDE) {
    const inset = style.fill ? 0.5 : 1.5;
    surface.drawRect(left + inset, top + inset, width - 2 * inset, height - 2 * inset, style);
    return;
  }
  // Small boxes are numerous. Whole pixels paint faster, and a pale fill replaces an outline.
  const [x, y] = [Math.round(left), Math.round(top)];
  const filledStyle = style.fill ? style : { fill: style.stroke, alpha: 0.4 };
  surface.drawRect(
    x,
    y,
    Math.max(Math.round(left + width) - x, 2),
    Math.max(Math.round(top + height) - y, 2),
    filledStyle,
  );
}

/**
 * Draw a cell that is decided row by row: one part for each cluster of its rows, under a diagonal.
 * @param {DrawContext} context
 * @param {number[]} bounds
 * @param {{style: Style, fraction: number, center: number[]}[]} parts `center` is the pixel of the cluster's center.
 * @param {boolean} isBox
 */
function drawPerRowCell({ surface, theme }, [left, top, width, height], parts, isBox) {
  const [x, y] = [left + width / 2, top + height / 2];
  // Each strip lies on the side of its cluster's center, along the axis on which the two largest differ most.
  const differences = parts[0].center.map((value, axis) => Math.abs(value - (parts[1] ?? parts[0]).center[axis]));
  const axis = differences[1] > differences[0] ? 1 : 0;
  let start = 0;
  for (const { style, fraction } of parts.toSorted((first, second) => first.center[axis] - second.center[axis])) {
    if (!isBox) drawSector(surface, [x, y], width / 2, [start, start + fraction], style);
    else if (axis === 0) surface.drawRect(left + start * width, top, fraction * width, height, style);
    else surface.drawRect(left, top + start * height, width, fraction * height, style);
    start += fraction;
  }
  const radius = (isBox ? 0.3 : 0.35) * Math.min(width, height);
  surface.drawLine([x - radius, y + radius, x + radius, y - radius], { stroke: theme.ink, width: 1.2, alpha: 0.75 });
}

/**
 * @param {DrawContext} context
 * @param {Scene} scene
 * @param {UnitStep} step
 * @param {UnitGeometry} geometry
 */
export function drawUnits(context, scene, step, geometry) {
  const { surface, camera } = context;
  const { labels, regions, votes, cellRows, set } = step;
  const getStyle = createStyleGetter(scene, step);
  const isBox = Boolean(geometry.boxSize);
  const centers = step.centers?.map((center) => center && camera.toPixel(center)) ?? [];
  const crossRadius = Math.min(6, Math.max(2, geometry.boxSide / 3));
  geometry.forEachVisible((index, bounds) => {
    const [left, top, width, height] = bounds;
    const [x, y] = [left + width / 2, top + height / 2];
    const style = getStyle(index, labels?.[index] ?? UNASSIGNED);
    if (regions?.[index] === OUTLIER) {
      drawCross(surface, x, y, isBox ? crossRadius : width / 2 + 0.5, style);
    } else if (cellRows && cellRows.offsets[index] < cellRows.offsets[index + 1]) {
      const parts = listCellClusters(step, index).map(({ cluster, count }) => ({
        style: getStyle(index, cluster),
        fraction: count / (set.counts?.[index] ?? count),
        center: centers[cluster] ?? [x, y],
      }));
      drawPerRowCell(context, bounds, parts, isBox);
    } else if (isBox) {
      drawBox(surface, bounds, style);
    } else if (votes && votes.tolerances[index] <= votes.beta) {
      surface.drawRect(left, top, width, height, { ...style, width: 1.6 });
    } else {
      surface.drawEllipse(x, y, width / 2, height / 2, style);
    }
  });
}
