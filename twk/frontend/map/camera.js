// The transform from frame coordinates, which run from 0 to 1 across the first view, to pixels.

/** @import { AxisGeometry, Frame, Rotation } from "./types.js" */

export const DEFAULT_ROTATION = { azimuth: 0.6, elevation: 0.35 };

/** @param {number[]} values */
const sumValues = (values) => values.reduce((total, value) => total + value, 0);

export class Camera {
  /**
   * @param {AxisGeometry} geometry
   * @param {Frame} frame
   * @param {Rotation} [rotation] Used only if the frame has three axes.
   */
  constructor({ left, top, width, height, xRange, yRange }, frame, rotation = DEFAULT_ROTATION) {
    this.left = left;
    this.top = top;
    this.width = width;
    this.height = height;
    this.is3d = frame.span.length === 3;
    const xScale = width / (xRange[1] - xRange[0]);
    const yScale = height / (yRange[1] - yRange[0]);
    const [lowX, lowY] = this.is3d ? [0, 0] : frame.low;
    /** The pixel of the frame's origin. */
    this.origin = [left + (lowX - xRange[0]) * xScale, top + (yRange[1] - lowY) * yScale];
    /** Pixels per frame unit along x and y, in 2-D. */
    this.scale = [frame.span[0] * xScale, frame.span[1] * yScale];
    this.xWeights = [this.scale[0], 0];
    this.yWeights = [0, -this.scale[1]];
    if (!this.is3d) return;

    // An orthographic projection of the frame's box, scaled to fit a unit square around the plot's origin.
    const sides = frame.isToScale ? frame.span : [1, 1, 1];
    const size = Math.hypot(...sides);
    const [cos, sin] = [Math.cos(rotation.azimuth), Math.sin(rotation.azimuth)];
    const tilt = Math.sin(rotation.elevation);
    const up = [sin * tilt, cos * tilt, Math.cos(rotation.elevation)];
    this.xWeights = [cos, -sin, 0].map((weight, axis) => (weight * sides[axis] * xScale) / size);
    this.yWeights = up.map((weight, axis) => (-weight * sides[axis] * yScale) / size);
    this.origin = [this.origin[0] - sumValues(this.xWeights) / 2, this.origin[1] - sumValues(this.yWeights) / 2];
  }

  /** @param {ArrayLike<number>} position */
  toPixel(position) {
    let [x, y] = this.origin;
    for (let axis = 0; axis < position.length; axis++) {
      x += this.xWeights[axis] * position[axis];
      y += this.yWeights[axis] * position[axis];
    }
    return [x, y];
  }

  /** @param {ArrayLike<number>[]} coordinates One array for each axis. */
  toPixels(coordinates) {
    const x = new Float64Array(coordinates[0].length).fill(this.origin[0]);
    const y = new Float64Array(coordinates[0].length).fill(this.origin[1]);
    coordinates.forEach((values, axis) => {
      const [xWeight, yWeight] = [this.xWeights[axis], this.yWeights[axis]];
      for (let index = 0; index < values.length; index++) {
        x[index] += xWeight * values[index];
        y[index] += yWeight * values[index];
      }
    });
    return { x, y };
  }

  /**
   * The inverse of `toPixel`, in 2-D.
   * @param {number[]} pixel
   */
  toFrame([x, y]) {
    return [(x - this.origin[0]) / this.scale[0], (this.origin[1] - y) / this.scale[1]];
  }

  /**
   * Return whether a rectangle intersects the plot area.
   * @param {number} left
   * @param {number} top
   */
  isVisible(left, top, width = 0, height = 0) {
    const overlapsX = left + width >= this.left && left <= this.left + this.width;
    return overlapsX && top + height >= this.top && top <= this.top + this.height;
  }

  /** A string that is equal for cameras with equal transforms. */
  get key() {
    return [this.left, this.top, this.width, this.height, this.origin, this.xWeights, this.yWeights].join();
  }
}
