// One step of a scene, drawn as layers on the map.

/** @import { Camera } from "../map/camera.js" */
/** @import { RowMap } from "../map/row_map.js" */
/** @import { DrawContext, Hit, Layer, RowStyle } from "../map/types.js" */
/** @import { Scene, Step, UnitSet } from "./types.js" */
import { formatCount } from "../map/format.js";
import * as annotations from "./annotations.js";
import { explainUnit } from "./explain.js";
import { drawsUnits, formatInteger } from "./scene.js";
import { UnitGeometry } from "./unit_geometry.js";
import { drawUnits } from "./unit_marks.js";

const BOX_HOVER_DISTANCE = 2;
const DISC_HOVER_DISTANCE = 10;
const BACKGROUND_OPACITY = 0.35;

/**
 * Return how the map draws its rows during `step`.
 * @param {Scene} scene
 * @param {Step} step
 * @returns {RowStyle}
 */
export function getRowStyle(scene, step) {
  const style = { color: "none", opacity: 1, isVisible: true, isInteractive: true, showCenters: false };
  const { set, markedRows } = step;
  if (markedRows?.kind === "highlighted") return { ...style, color: "highlight", opacity: 0.6 };
  if (!set) return { ...style, color: "cluster", opacity: markedRows?.total ? BACKGROUND_OPACITY : 1 };
  if (!drawsUnits(step)) return style;
  const isVisible = set.kind === "cell" || set.length < scene.rowCount;
  return { ...style, opacity: BACKGROUND_OPACITY, isVisible, isInteractive: false };
}

/**
 * Return the caption that says which part of the step is a sample.
 * @param {Scene} scene
 * @param {Step} step
 */
export function formatSampleNote(scene, step) {
  const { markedRows } = step;
  /** @type {(count: number, total: number, noun: string) => string} */
  const format = (count, total, noun) =>
    count < total ? `This step marks a sample of ${formatInteger(count)} of the ${formatCount(total, noun)}.` : "";
  if (markedRows) return format(markedRows.labels.length, markedRows.total, `${markedRows.kind} row`);
  if (!drawsUnits(step)) return "";
  const { kind, length, total } = step.set;
  return format(length, kind === "row" ? scene.rowCount : total, kind);
}

/** @type {WeakMap<UnitSet, UnitGeometry>} */
const geometryCache = new WeakMap();

/**
 * @param {UnitSet} set
 * @param {Camera} camera
 */
export function getGeometry(set, camera) {
  let geometry = geometryCache.get(set);
  if (geometry?.camera !== camera) geometryCache.set(set, (geometry = new UnitGeometry(set, camera)));
  return geometry;
}

/**
 * Create the layers of `step`, from bottom to top.
 * @param {Scene} scene
 * @param {Step} step
 * @param {Layer[]} overlays Drawn above the units, and below the centers.
 * @returns {Layer[]}
 */
export function createStepLayers(scene, step, overlays) {
  /** @param {DrawContext} context */
  const drawForeground = (context) => {
    if (step.markedRows) annotations.drawMarkedRows(context, scene, step.markedRows);
    annotations.drawCenters(context, scene, step);
  };
  if (!drawsUnits(step)) return [...overlays, { draw: drawForeground }];

  /** @type {(parts: annotations.UnitAnnotation[]) => Layer["draw"]} */
  const combineParts = (parts) => (context) => {
    for (const drawPart of parts) drawPart(context, scene, step, getGeometry(step.set, context.camera));
  };
  /** @param {DrawContext} context */
  const drawBands = ({ surface, camera }) => {
    const image = scene.images.get(step.votes?.bands ?? "");
    const [left, top] = camera.toPixel([0, 1]);
    if (image) surface.drawImage(image, left, top, camera.scale[0], camera.scale[1], 1);
  };
  /** @type {(pixel: number[], camera: Camera) => Hit | null} */
  const hitTest = (pixel, camera) => {
    const geometry = getGeometry(step.set, camera);
    const index = geometry.findUnit(pixel, geometry.boxSize ? BOX_HOVER_DISTANCE : DISC_HOVER_DISTANCE);
    if (index < 0) return null;
    return { ...explainUnit(scene, step, index), bounds: geometry.getBounds(index), isRound: !geometry.boxSize };
  };
  const { drawGridLines, drawExclusionZones, drawNumbers, drawLinks, drawReassignments, drawSelection } = annotations;
  return [
    { draw: combineParts([drawBands, drawGridLines]), isBelowRows: true },
    { draw: combineParts([drawUnits, drawExclusionZones, drawNumbers, drawLinks, drawReassignments]), hitTest },
    { draw: combineParts([drawSelection]) },
    ...overlays,
    { draw: drawForeground },
  ];
}

/** Shows steps on a map, with one paint for each. */
export class StepView {
  /** @type {Layer[]} */
  #layers = [];

  /** @param {RowMap} map */
  constructor(map) {
    this.map = map;
    map.setLayers(this.#layers);
  }

  /**
   * Draw `step`, and resolve once the map has the rows for it.
   * @param {Scene} scene
   * @param {Step} step
   * @param {Layer[]} [overlays]
   * @param {string} [note] Appended to the caption.
   */
  showStep(scene, step, overlays = [], note = "") {
    // Updated in place, because `setLayers` and `setRowStyle` would each paint.
    this.#layers.splice(0, Infinity, ...createStepLayers(scene, step, overlays));
    this.map.setNote(`${formatSampleNote(scene, step)} ${note}`.trim());
    return this.map.setRowStyle(getRowStyle(scene, step));
  }
}
