import assert from "node:assert/strict";
import { test } from "node:test";

import { formatFragment, formatViewKey, parseFragment } from "../../twk/frontend/viewer/address.js";

const views = ["steps", "density"].map((name) => ({ name, title: name }));
const datasets = ["blobs", "iris"].map((name) => ({ name, title: name, summary: "", views, spinCount: 3 }));

test("a fragment restores the route and the state", () => {
  const route = { dataset: "iris", view: "steps", spin: 2 };
  const state = { step: 7, values: { density: 4 }, viewport: { x: [0.25, 0.5], y: [-1, 2] } };
  assert.deepEqual(parseFragment(formatFragment(route, state), datasets), { route, state });
  assert.equal(formatViewKey(route), "iris-steps-2");
});

test("unknown and malformed values fall back to the first view", () => {
  const { route, state } = parseFragment("#data=../x&view=y&spin=9&step=a&density=&x=1,0&y=0,1", datasets);
  assert.deepEqual(route, { dataset: "blobs", view: "steps", spin: 0 });
  assert.deepEqual(state, { values: {} });
});

test("the first viewport is left out of the fragment", () => {
  const viewport = { x: [-0.3, 1.3], y: [0, 1] };
  assert.equal(formatFragment({ dataset: "iris", view: "density", spin: 0 }, { viewport }), "#data=iris&view=density");
});
