import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { deflateSync } from "node:zlib";

import { escapePlotlyText } from "../../../twk/frontend/map/axes.js";
import { findMatches } from "../../../twk/frontend/map/embedded_source.js";
import { formatCount, formatPercent } from "../../../twk/frontend/map/format.js";
import { createLatestTaskRunner } from "../../../twk/frontend/map/latest_task.js";
import { unpackArrays } from "../../../twk/frontend/map/packing.js";

test("packed arrays are restored at any depth and alignment", async () => {
  const [regions, positions] = [Int8Array.of(0, 2, 1), Float32Array.of(0.5, -1)];
  const bytes = deflateSync(Buffer.concat([Buffer.from(regions.buffer), Buffer.from(positions.buffer)]));
  /** @type {[string, number][]} */
  const parts = [["Int8", 3], ["Float32", 8]];
  const value = { regions: { packed: 0 }, axes: [{ packed: 1 }], note: null };
  const unpacked = await unpackArrays(value, { parts, bytes: bytes.toString("base64") });
  assert.deepEqual(unpacked, { regions, axes: [positions], note: null });
});

test("search ignores case, and lists exact matches first", () => {
  const valuesByRow = [["Nigeria"], ["Chad"], ["x", "NIGER"]];
  assert.deepEqual(findMatches(valuesByRow, " niger ").map(({ index }) => index), [2, 0]);
  assert.deepEqual(findMatches(valuesByRow, " "), []);
});

test("only the latest waiting task runs, and a failure does not block it", async () => {
  /** @type {unknown[]} */
  const log = [];
  const runLatest = createLatestTaskRunner((error) => log.push(error));
  const gate = Promise.withResolvers();
  runLatest(async (isSuperseded) => {
    await gate.promise;
    log.push(isSuperseded());
    throw "failure";
  });
  await setImmediate();
  runLatest(async () => log.push("skipped"));
  const idle = runLatest(async () => log.push("latest"));
  gate.resolve(null);
  await idle;
  assert.deepEqual(log, [true, "failure", "latest"]);
});

test("text is formatted and escaped", () => {
  assert.deepEqual([formatCount(1, "row"), formatCount(1200, "row")], ["1 row", "1,200 rows"]);
  assert.deepEqual([0, 1e-6, 0.125].map(formatPercent), ["0%", "under 0.01%", "12.5%"]);
  assert.equal(escapePlotlyText("<b>a&b"), "&lt;b&gt;a&amp;b");
});
