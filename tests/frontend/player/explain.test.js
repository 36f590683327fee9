import assert from "node:assert/strict";
import { test } from "node:test";
import { Camera } from "../../../twk/frontend/map/camera.js";
import { explainUnit, formatProbability } from "../../../twk/frontend/player/explain.js";
import { getRowStyle } from "../../../twk/frontend/player/step_view.js";
import { UnitGeometry } from "../../../twk/frontend/player/unit_geometry.js";

/** @type {any} */
const scene = { names: [], isThreeWay: true, rowCount: 14 };
/** @type {any} */
const cells = {
  kind: "cell",
  length: 2,
  counts: [12, 2],
  coordinates: [
    [0.25, 0.75],
    [0.25, 0.25],
  ],
  corners: [
    [0, 0.5],
    [0, 0],
  ],
  size: [0.5, 0.5],
};
/** @type {any} */
const step = { stage: "Edge", set: cells, density: 3, regions: [0, 1], labels: [1, 0] };

test("a cell that is decided row by row lists every cluster of its rows", () => {
  const cellRows = { offsets: [0, 2, 2], labels: [1, 0], counts: [11, 1] };
  const { title, lines } = explainUnit(scene, { ...step, cellRows }, 0);
  assert.equal(title, "Cell of 12 rows");
  assert.deepEqual(lines.slice(-2), ["11 rows in cluster 1", "1 row in cluster 0"]);
  assert.deepEqual(explainUnit(scene, { ...step, cellRows }, 1).lines, [
    "Edge: it holds 2 rows, below the threshold of 3.",
    "In cluster 0.",
  ]);
});

test("the selected slice has the text of the sentence", () => {
  /** @type {any} */
  const roulette = { probabilities: [0.125, 0.0314], selectedIndex: 0, selectedText: "12%" };
  assert.deepEqual(
    [0, 1].map((index) => formatProbability(roulette, index)),
    ["12%", "3.1%"],
  );
});

test("a pixel selects the box that contains it", () => {
  const area = { left: 0, top: 0, width: 100, height: 100, xRange: [0, 1], yRange: [0, 1] };
  const geometry = new UnitGeometry(cells, new Camera(area, { low: [0, 0], span: [1, 1], isToScale: true }));
  assert.deepEqual(geometry.getBounds(1), [50, 50, 50, 50]);
  assert.deepEqual(
    [
      [49, 60],
      [51, 60],
      [51, 40],
    ].map((pixel) => geometry.findUnit(pixel, 2)),
    [0, 1, -1],
  );
});

test("the map's rows have their final clusters only in a step without units", () => {
  assert.equal(getRowStyle(scene, step).color, "none");
  assert.equal(getRowStyle(scene, step).isInteractive, false);
  assert.equal(getRowStyle(scene, { ...step, set: undefined }).color, "cluster");
});
