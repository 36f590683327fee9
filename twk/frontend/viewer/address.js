// The fragment of a link: which view is shown, and in what state.

/** @import { Dataset, Route, ViewState } from "./types.js" */

const SLIDER_KEYS = ["density", "min_confidence"];
const AXIS_DIGITS = 6;

/**
 * Parse a fragment. A missing or unknown value falls back to the first dataset and its first view.
 * @param {string} fragment
 * @param {Dataset[]} datasets
 * @returns {{route: Route, state: ViewState}}
 */
export function parseFragment(fragment, datasets) {
  const parameters = new URLSearchParams(fragment.replace(/^#/, ""));
  const readNumbers = (/** @type {string} */ key) => (parameters.get(key) || "NaN").split(",").map(Number);
  const dataset = datasets.find(({ name }) => name === parameters.get("data")) ?? datasets[0];
  const view = dataset.views.find(({ name }) => name === parameters.get("view")) ?? dataset.views[0];
  const [spin] = readNumbers("spin");
  const hasSpin = view.name === "steps" && Number.isInteger(spin) && spin > 0 && spin <= dataset.spinCount;

  /** @type {ViewState} */
  const state = { values: {} };
  const [step] = readNumbers("step");
  if (Number.isInteger(step)) state.step = step;
  const sliderValues = SLIDER_KEYS.map((key) => /** @type {const} */ ([key, readNumbers(key)[0]]));
  state.values = Object.fromEntries(sliderValues.filter(([, value]) => Number.isFinite(value)));
  const [x, y] = ["x", "y"].map(readNumbers);
  const isRange = (/** @type {number[]} */ range) =>
    range.length === 2 && range.every(Number.isFinite) && range[0] < range[1];
  if (isRange(x) && isRange(y)) state.viewport = { x, y };
  return { route: { dataset: dataset.name, view: view.name, spin: hasSpin ? spin : 0 }, state };
}

/**
 * @param {Route} route
 * @param {ViewState} state
 */
export function formatFragment({ dataset, view, spin }, { step, values = {}, viewport }) {
  const entries = Object.entries({ data: dataset, view, spin: spin || undefined, step, ...values });
  // A viewport that contains the whole frame is the first view, whose aspect ratio depends on the window.
  const isZoomed = viewport && [viewport.x, viewport.y].some(([low, high]) => low > 1e-6 || high < 1 - 1e-6);
  if (isZoomed) {
    for (const axis of /** @type {const} */ (["x", "y"])) {
      entries.push([axis, viewport[axis].map((limit) => Number(limit.toFixed(AXIS_DIGITS))).join(",")]);
    }
  }
  return `#${entries.flatMap(([key, value]) => (value === undefined ? [] : [`${key}=${value}`])).join("&")}`;
}

/**
 * Return the key of a view, as `format_view_key` in twk/figures/viewer_data.py does.
 * @param {Route} route
 */
export const formatViewKey = ({ dataset, view, spin }) => `${dataset}-${view}${spin ? `-${spin}` : ""}`;
