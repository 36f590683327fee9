// The pixel geometry of a set of units: boxes for the cells of an exact view, and discs otherwise.

/** @import { Camera } from "../map/camera.js" */
/** @import { UnitSet } from "./types.js" */
import { findMaximum } from "./scene.js";

const RADIUS_PER_SPACING = 0.17;
const MIN_RADIUS = 1.8;
const MAX_ROW_RADIUS = 4.5;
const MAX_CELL_RADIUS = 6;
/** Disc sizes are relative to a cell of at least this many rows, so that near-equal counts look alike. */
const MIN_REFERENCE_COUNT = 9;

export class UnitGeometry {
  /**
   * @param {UnitSet} set
   * @param {Camera} camera
   */
  constructor(set, camera) {
    this.set = set;
    this.camera = camera;
    this.points = camera.toPixels(set.coordinates);
    /** The width and height of a box, if the units are boxes. */
    this.boxSize = set.size?.map((side, axis) => side * camera.scale[axis]);
    this.corners = set.corners && camera.toPixels(set.corners);
    this.referenceCount = Math.max(findMaximum(set.counts ?? []), MIN_REFERENCE_COUNT);
    const spacing = Math.sqrt((camera.width * camera.height) / set.length);
    const maxRadius = set.counts ? MAX_CELL_RADIUS : MAX_ROW_RADIUS;
    this.baseRadius = Math.min(maxRadius, Math.max(MIN_RADIUS, RADIUS_PER_SPACING * spacing));
  }

  /** The shorter side of a box, or 0 for discs. */
  get boxSide() {
    return this.boxSize ? Math.min(...this.boxSize) : 0;
  }

  /**
   * Return a unit's left, top, width and height.
   * @param {number} index
   * @returns {[number, number, number, number]}
   */
  getBounds(index) {
    const { boxSize, corners, points, set } = this;
    if (boxSize && corners) return [corners.x[index], corners.y[index] - boxSize[1], boxSize[0], boxSize[1]];
    const scale = set.counts ? 0.7 + 2 * Math.sqrt((set.counts[index] - 1) / (this.referenceCount - 1)) : 1;
    const radius = scale * this.baseRadius;
    return [points.x[index] - radius, points.y[index] - radius, 2 * radius, 2 * radius];
  }

  /**
   * Call `visit` for each unit in the plot area.
   * @param {(index: number, bounds: [number, number, number, number]) => void} visit
   */
  forEachVisible(visit) {
    for (let index = 0; index < this.set.length; index++) {
      const bounds = this.getBounds(index);
      if (this.camera.isVisible(bounds[0], bounds[1], bounds[2], bounds[3])) visit(index, bounds);
    }
  }

  /**
   * Return the unit at `pixel`, or the nearest one within `maxDistance`, or -1.
   * @param {number[]} pixel
   * @param {number} maxDistance
   */
  findUnit([x, y], maxDistance) {
    let nearestIndex = -1;
    let minDistance = maxDistance;
    this.forEachVisible((index, [left, top, width, height]) => {
      const xOffset = Math.abs(x - left - width / 2);
      const yOffset = Math.abs(y - top - height / 2);
      const distance = this.boxSize
        ? Math.max(xOffset - width / 2, yOffset - height / 2)
        : Math.hypot(xOffset, yOffset) - width / 4;
      if (distance < minDistance) [nearestIndex, minDistance] = [index, distance];
    });
    return nearestIndex;
  }
}
