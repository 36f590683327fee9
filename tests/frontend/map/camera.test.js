import assert from "node:assert/strict";
import { test } from "node:test";

import { Camera } from "../../../twk/frontend/map/camera.js";
import { findNearestPoint } from "../../../twk/frontend/map/row_layer.js";
import { addRotation, centerViewport, panViewport, zoomViewport } from "../../../twk/frontend/map/viewport.js";

const box = { left: 50, top: 10, width: 400, height: 200 };
const frame = { low: [10, 0], span: [20, 10], isToScale: true };
const camera = new Camera({ ...box, xRange: [10, 30], yRange: [0, 10] }, frame);

test("the frame's corners map to the corners of the plot area", () => {
  assert.deepEqual(camera.toPixel([0, 0]), [50, 210]);
  assert.deepEqual(camera.toPixel([1, 1]), [450, 10]);
  assert.deepEqual(camera.toFrame([150, 60]), [0.25, 0.75]);
});

test("toPixels agrees with toPixel, and the nearest point must be within the radius", () => {
  const points = camera.toPixels([Float32Array.of(0.25, 0.5), Float32Array.of(0.75, 0.5)]);
  assert.deepEqual([points.x[0], points.y[0]], camera.toPixel([0.25, 0.75]));
  assert.equal(findNearestPoint(points, [253, 114], 6), 1);
  assert.equal(findNearestPoint(points, [253, 114], 4), -1);
});

test("a 3-D box stays inside the plot area at every rotation", () => {
  const geometry = { left: 0, top: 0, width: 300, height: 300, xRange: [-0.5, 0.5], yRange: [-0.5, 0.5] };
  for (const span of [[1, 1, 1], [9, 1, 1], [1, 1, 9]]) {
    for (let index = 0; index < 200; index++) {
      const rotation = { azimuth: index, elevation: 1.5 * Math.sin(7 * index) };
      const camera3d = new Camera(geometry, { low: [0, 0, 0], span, isToScale: true }, rotation);
      const [x, y] = camera3d.toPixel([index & 1, (index >> 1) & 1, (index >> 2) & 1]);
      assert.ok(camera3d.isVisible(x, y), `${span} at ${JSON.stringify(rotation)}`);
    }
  }
});

test("a zoom keeps its anchor fixed, and stops before positions lose precision", () => {
  const viewport = { x: [0, 1], y: [0, 2] };
  assert.deepEqual(zoomViewport(viewport, 2, [0, 1]), { x: [0, 0.5], y: [1, 2] });
  const { x } = zoomViewport(viewport, 1e12);
  assert.ok(x[1] - x[0] > 9e-6);
});

test("panning keeps the size, and elevation is limited", () => {
  assert.deepEqual(panViewport({ x: [0, 2], y: [0, 1] }, [0.5, -1]), { x: [1, 3], y: [-1, 0] });
  assert.deepEqual(centerViewport({ x: [0, 2], y: [0, 1] }, [5, 5]), { x: [4, 6], y: [4.5, 5.5] });
  assert.deepEqual(addRotation({ azimuth: 1, elevation: 1 }, [1, 9]), { azimuth: 2, elevation: 1.5 });
});
