import assert from "node:assert/strict";
import { test } from "node:test";
import { shouldHandleKey } from "../../../twk/frontend/player/keyboard.js";
import { buildTimeline, findPosition, getPosition, parseStart } from "../../../twk/frontend/player/timeline.js";

/** @param {string} stages One letter for each step. */
const createScene = (stages) => ({ stages: [..."ABCD"], steps: [...stages].map((stage) => ({ stage })) });

test("a scene keeps its step during a stage that it lacks", () => {
  const frames = buildTimeline([createScene("ABCD"), createScene("ACCD")]);
  assert.deepEqual(
    frames.map(({ stage, stepIndices }) => stage + stepIndices.join("")),
    ["A00", "B10", "C21", "C22", "D33"],
  );
});

test("a position carries over to a run with other steps", () => {
  const position = getPosition(buildTimeline([createScene("ABBBD")]), 3);
  assert.equal(findPosition(buildTimeline([createScene("AABBBBD")]), position), 4);
  assert.equal(findPosition(buildTimeline([createScene("ABD")]), position), 1);
  assert.equal(findPosition(buildTimeline([createScene("AD")]), position), 0);
});

test("any start selects a frame", () => {
  const frames = buildTimeline([createScene("ABCD")]);
  const starts = ["first", "last", "3", 2.5, "999", "-1", "text"];
  assert.deepEqual(
    starts.map((start) => parseStart(frames, start)),
    [0, 3, 2, 1, 3, 0, 0],
  );
});

test("a focused field keeps its arrows but not the Page keys", () => {
  const field = { isInside: false, usesArrows: true, usesSpace: false, isPopup: false };
  assert.equal(shouldHandleKey("ArrowRight", "page", field), false);
  assert.equal(shouldHandleKey("PageDown", "page", field), true);
  assert.equal(shouldHandleKey("PageDown", "page", { ...field, isPopup: true }), false);
});

test("the scope limits the keys that work outside the player", () => {
  const body = { isInside: false, usesArrows: false, usesSpace: false, isPopup: false };
  /** @param {"page" | "arrows" | "focus"} scope */
  const listKeys = (scope) => ["ArrowRight", " ", "End", "PageUp"].filter((key) => shouldHandleKey(key, scope, body));
  assert.equal(listKeys("page").length, 4);
  assert.deepEqual(listKeys("arrows"), ["ArrowRight"]);
  assert.deepEqual(listKeys("focus"), []);
});
