import assert from "node:assert/strict";
import { test } from "node:test";
import { findNeighbor } from "../../../twk/frontend/tuning/chart_options.js";
import { RequestQueue } from "../../../twk/frontend/tuning/request_queue.js";
import { constrainValue } from "../../../twk/frontend/tuning/sliders.js";
import { formatShare, formatSummary } from "../../../twk/frontend/tuning/summary.js";
import { previewThresholds, selectAmbiguousRows } from "../../../twk/frontend/tuning/variants.js";

const levels = {
  measure: "Density",
  unit: "cell",
  values: [5, 2, 1],
  unitCounts: [1, 3, 4],
  rowCounts: [5, 9, 10],
  thresholdNames: ["density"],
};
const doubt = {
  thresholds: [0, 0.9],
  coreFractions: [0.9, 0.8],
  expectedErrors: [0.05, 0.012],
  actualErrors: null,
  ambiguousCounts: [0, 1],
  sampleIndices: Int32Array.of(7, 2),
  labels: Int16Array.of(1, 0),
  secondLabels: Int16Array.of(0, 1),
};
const sampleCoordinates = [Float32Array.from({ length: 10 }, (_, index) => index)];

test("an answer to an earlier request is rejected", (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  /** @type {object[]} */
  const requests = [];
  const queue = new RequestQueue((request) => requests.push(request));
  queue.addChanges({ density: 2 });
  context.mock.timers.tick(1000);
  queue.addChanges({ grid_size: 9 });
  assert.equal(queue.acceptAnswer(1), false);
  context.mock.timers.tick(1000);
  assert.equal(queue.acceptAnswer(1), false);
  assert.equal(queue.acceptAnswer(2), true);
  assert.deepEqual(requests, [
    { id: 1, values: { density: 2 } },
    { id: 2, values: { density: 2, grid_size: 9 } },
  ]);
});

test("a drag sends one request, on release", (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const send = context.mock.fn();
  const queue = new RequestQueue(send);
  queue.startDrag();
  queue.addChanges({ density: 2 });
  context.mock.timers.tick(1000);
  assert.equal(send.mock.callCount(), 0);
  queue.endDrag();
  assert.equal(send.mock.callCount(), 1);
});

test("the summary follows the minimum confidence", () => {
  const values = { density: 2, min_confidence: 0.9 };
  assert.equal(formatSummary(levels, values)[0], "Core: at most 90% of the rows");
  const [lead, rest] = formatSummary(levels, values, { coreCounts: [3, 9], doubt, sampleCoordinates });
  assert.equal(lead, "Core: 80% of the rows");
  assert.match(rest, /expected error 1\.2%\..*3 of 4/);
});

test("a share is 0% or 100% only if it is exact", () => {
  assert.deepEqual([0, 0.001, 0.999, 1].map(formatShare), ["0%", "under 1%", "over 99%", "100%"]);
});

test("ambiguous rows are those below the threshold", () => {
  assert.deepEqual([...selectAmbiguousRows(doubt, sampleCoordinates, 0.9).coordinates[0]], [7]);
  assert.equal(selectAmbiguousRows(doubt, sampleCoordinates, 0).total, 0);
});

test("a preview splits cells at the density and keeps sparse outliers", () => {
  /** @type {any} */
  const step = { set: { counts: [5, 2, 1] }, regions: [0, 0, 2] };
  assert.deepEqual([...(previewThresholds(step, { density: 3 }).regions ?? [])], [0, 1, 2]);
});

test("the lower threshold stays below the higher one", () => {
  /** @type {any} */
  const slider = { name: "beta", values: [0, 0.1, 0.2, 0.3] };
  assert.equal(constrainValue(slider, 0.3, ["alpha", "beta"], { alpha: 0.2, beta: 0 }), 0.1);
});

test("arrow keys skip blank tiles and stop at the border", () => {
  const tiles = [
    { x: 0, y: 0 },
    { x: 2, y: 0 },
    { x: 1, y: 1 },
  ];
  assert.deepEqual(
    [
      [1, 0],
      [0, 1],
      [-1, 0],
    ].map((direction) => findNeighbor(tiles, 0, direction)),
    [1, 2, 0],
  );
});
