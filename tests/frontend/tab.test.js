import assert from "node:assert/strict";
import { test } from "node:test";

const storage = new Map([["twk-workspace", JSON.stringify({ token: "old", hasWork: true, search: "?data=iris" })]]);
const location = { pathname: "/class/steps", search: "?data=wine&step=3" };
/** @type {(state: unknown, title: string, url: string) => void} */
const replaceState = (_state, _title, url) => void (location.search = new URL(url, "http://localhost").search);
Object.defineProperty(globalThis, "sessionStorage", {
  value: { getItem: storage.get.bind(storage), setItem: storage.set.bind(storage) },
});
Object.assign(globalThis, { document: new EventTarget(), location, history: { replaceState } });
Object.assign(performance, { getEntriesByType: () => [{ type: "navigate" }] });
const { default: updateComponent } = await import("../../twk/frontend/host/tab.js");

/** @param {string} request */
function collectReports(request) {
  /** @type {any[]} */
  const reports = [];
  updateComponent({ data: { request }, setTriggerValue: (/** @type {any[]} */ ...event) => reports.push(event[1]) });
  return reports;
}

test("a request is answered once, and a reconnection counts as a reload", () => {
  assert.deepEqual(collectReports("a"), [{ token: "old", hasWork: true, search: location.search, arrival: "navigate" }]);
  assert.deepEqual(collectReports("a"), []);
  updateComponent({ data: { token: "new", hasWork: false } });
  assert.deepEqual(collectReports("b"), [{ token: "new", hasWork: false, search: location.search, arrival: "reload" }]);
});

test("the address keeps the link's step until the player reports one, and never holds the token", (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  updateComponent({ data: { query: { table: "private" } } });
  assert.equal(location.search, "?table=private&step=3");
  document.dispatchEvent(new CustomEvent("twk-step", { detail: { step: null } }));
  context.mock.timers.runAll();
  assert.equal(location.search, "?table=private");
});
