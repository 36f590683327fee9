import assert from "node:assert/strict";
import { test } from "node:test";

import { computeTicks, formatTick } from "../../../twk/frontend/map/ticks.js";

const positions = Array.from({ length: 601 }, (_, index) => -3 + index / 40);
const logScale = {
  positions,
  values: positions.map((position) => Math.sign(position) * Math.expm1(Math.abs(position))),
  limits: [0, Infinity],
};

test("a standardized column gets round ticks in its own units", () => {
  const scale = { positions: [0, 1], values: [170, 180], limits: [-Infinity, Infinity] };
  const { tickvals, ticktext } = computeTicks(scale, [-2.5, 2.5], 6);
  assert.deepEqual(ticktext, ["150", "160", "170", "180", "190"]);
  assert.deepEqual(tickvals, [-2, -1, 0, 1, 2]);
});

test("a log axis gets powers of ten at their true positions, and none below its limit", () => {
  const { tickvals, ticktext } = computeTicks(logScale, [-3, 12], 8);
  assert.deepEqual(ticktext, ["0", "10", "100", "1000", "10K", "100K"]);
  assert.ok(Math.abs(tickvals[3] - Math.log1p(1000)) < 1e-3);
});

test("a narrow range of a log axis gets evenly spaced values", () => {
  const { ticktext } = computeTicks(logScale, [Math.log1p(1090), Math.log1p(1410)], 5);
  assert.deepEqual(ticktext, ["1100", "1200", "1300", "1400"]);
});

test("tick labels hide rounding error and keep the digits that differ", () => {
  assert.deepEqual([0.1 + 0.2, -2e-7, 1_000_010, -0].map(formatTick), ["0.3", "−2e−7", "1.00001M", "0"]);
});

test("long labels are written relative to the roundest tick", () => {
  const scale = { positions: [0, 1], values: [1e9, 1e9 + 3], limits: [-Infinity, Infinity] };
  const { ticktext, offsetText } = computeTicks(scale, [-4, 3], 5);
  assert.deepEqual([offsetText, ticktext], ["1B", ["−10", "−5", "0", "+5"]]);
});
