// Sliders, the map and two curves. A drag is drawn in the browser alone, and the host is told on release.

/** @import { Transport } from "../map/remote_source.js" */
/** @import { Layer, Viewport } from "../map/types.js" */
/** @import { Settings, Slider, TunerData, Variant } from "./types.js" */
import { createElement } from "../map/dom.js";
import { RowMap } from "../map/row_map.js";
import { drawMarkedRows } from "../player/annotations.js";
import { formatInteger } from "../player/scene.js";
import { StepView } from "../player/step_view.js";
import { DoubtChart, LevelChart } from "./curves.js";
import { listPrefetchedVariants } from "./prefetch.js";
import { RequestQueue } from "./request_queue.js";
import { Sliders, constrainValue } from "./sliders.js";
import { formatSummary } from "./summary.js";
import { decodeVariants, findVariant, previewThresholds, selectAmbiguousRows } from "./variants.js";

/**
 * @template Item
 * @param {Item[]} items Not empty.
 * @param {(item: Item) => number} getOffset
 */
function findNearest(items, getOffset) {
  const distances = items.map((item) => Math.abs(getOffset(item)));
  return items[distances.indexOf(Math.min(...distances))];
}

/** Dispatches "change" after each change of a value, zoom and rotation. */
export class Tuner extends EventTarget {
  /** @type {Settings} */
  values = {};
  #data = /** @type {TunerData} */ (/** @type {unknown} */ (null));
  /** @type {Variant[]} Those of `data`. The first is at its values. */
  #variants = [];
  #listeners = new AbortController();
  #resizeObserver = new ResizeObserver(() => this.#resizeCharts());
  #requests;

  /**
   * @param {HTMLElement} parent A flex column.
   * @param {{send?: (request: {id: number, values: Settings}) => void, request?: Transport}} [options]
   */
  constructor(parent, { send = () => {}, request } = {}) {
    super();
    this.#requests = new RequestQueue(send);
    this.sliders = new Sliders((name, index) => this.#moveSlider(name, this.#getSlider(name).values[index]));
    this.summary = Object.assign(createElement("div", "twk-shares"), { role: "status" });
    this.levelChart = new LevelChart();
    this.doubtChart = new DoubtChart();
    this.root = parent.appendChild(createElement("div", "twk-tuner", this.sliders.root, this.summary));
    this.map = new RowMap(this.root, { toolbar: false, request });
    this.view = new StepView(this.map);
    this.charts = this.root.appendChild(createElement("div", "twk-curves", this.levelChart.root, this.doubtChart.root));
    this.#resizeObserver.observe(this.levelChart.root);
    this.sliders.root.onpointerdown = () => this.#startDrag();
    // The next action may leave the page, or depend on these values.
    this.sliders.root.addEventListener("focusout", () => this.#requests.flush());
    this.levelChart.root.onpointerdown = (event) => this.#dragLevelChart(event);
    this.doubtChart.root.onpointerdown = (event) => this.#dragDoubtChart(event);
    this.map.addEventListener("viewport", () => this.dispatchEvent(new Event("change")));
    const previewSettings = (/** @type {any} */ { detail }) => this.#data && this.#setValues(detail);
    document.addEventListener("twk-settings", previewSettings, { signal: this.#listeners.signal });
  }

  /** @param {TunerData} data */
  async load(data) {
    const decoded = await Promise.all(
      [data.variants, data.precomputed].flatMap((item) => (item ? decodeVariants(item) : [])),
    );
    if (!this.#requests.acceptAnswer(data.answeredRequestId)) return;
    this.#data = data;
    this.#variants = decoded.flat();
    const [{ settings, doubt }] = this.#variants;
    this.values = { ...settings, ...Object.fromEntries(data.sliders.map(({ name, value }) => [name, value])) };
    this.charts.hidden = this.summary.hidden = !data.levels;
    this.doubtChart.root.hidden = !doubt;
    this.#resizeCharts();
    this.#showValues();
    await this.map.load(data.map);
    this.root.style.setProperty("--twk-accent", this.map.theme.accent);
    await this.#showValues();
  }

  /** @param {string} name */
  #getSlider(name) {
    return /** @type {Slider} */ (this.#data.sliders.find((slider) => slider.name === name));
  }

  get #thresholdNames() {
    return this.#data.levels?.thresholdNames ?? [];
  }

  #findVariant() {
    return findVariant([...this.#variants, ...listPrefetchedVariants(this.#data.variants.baseKey)], this.values);
  }

  /**
   * @param {string} name
   * @param {number} requestedValue
   */
  #moveSlider(name, requestedValue) {
    const value = constrainValue(this.#getSlider(name), requestedValue, this.#thresholdNames, this.values);
    if (value !== this.values[name]) this.#requests.addChanges({ [name]: value });
    this.#setValues({ [name]: value });
  }

  /** @param {Settings} changes Names without a slider are ignored. */
  #setValues(changes) {
    for (const { name } of this.#data.sliders) this.values[name] = changes[name] ?? this.values[name];
    this.dispatchEvent(new Event("change"));
    return this.#showValues();
  }

  #showValues() {
    const { sliders, levels } = this.#data;
    const variant = this.#findVariant();
    this.sliders.update(sliders, this.values);
    if (levels) {
      const [lead, rest] = formatSummary(levels, this.values, variant);
      this.summary.replaceChildren(createElement("b", "", lead), rest);
    }
    if (variant) this.root.dataset.clustered = JSON.stringify(variant.settings);
    if (this.map.isReady) this.#drawCharts();
    const { scene, step, doubt, sampleCoordinates } = variant ?? this.#variants[0];
    const shownStep = variant ? step : previewThresholds(step, this.values);
    if (!doubt) return this.view.showStep(scene, shownStep);

    const ambiguousRows = selectAmbiguousRows(doubt, sampleCoordinates, this.values.min_confidence);
    /** @type {Layer} */
    const layer = { draw: (context) => drawMarkedRows(context, scene, ambiguousRows) };
    const sampleSize = sampleCoordinates[0].length;
    const scope = sampleSize < scene.rowCount ? `, in a sample of ${formatInteger(sampleSize)}` : "";
    const note = `Two-coloured marks are ambiguous rows (${formatInteger(ambiguousRows.total)}${scope}).`;
    return this.view.showStep(scene, shownStep, [layer], note);
  }

  #resizeCharts() {
    this.levelChart.measureSize();
    this.doubtChart.measureSize();
    if (this.map.isReady) this.#drawCharts();
  }

  #drawCharts() {
    const { levels } = this.#data;
    const { theme } = this.map;
    const { doubt } = this.#findVariant() ?? this.#variants[0];
    if (levels)
      this.levelChart.draw(
        theme,
        levels,
        this.#thresholdNames.map((name) => this.#getSlider(name)),
        this.values,
      );
    if (doubt) this.doubtChart.draw(theme, doubt, this.values.min_confidence);
  }

  /** @param {(event: PointerEvent) => void} [onMove] */
  #startDrag(onMove) {
    const drag = new AbortController();
    const signal = AbortSignal.any([drag.signal, this.#listeners.signal]);
    const endDrag = () => {
      drag.abort();
      this.#requests.endDrag();
    };
    this.#requests.startDrag();
    if (onMove) addEventListener("pointermove", onMove, { signal });
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, endDrag, { signal });
  }

  /** @param {PointerEvent} downEvent */
  #dragLevelChart(downEvent) {
    if (downEvent.button) return;
    const chart = this.levelChart;
    const handleName = /** @type {HTMLElement} */ (downEvent.target).dataset.threshold;
    const name =
      handleName ??
      findNearest(this.#thresholdNames, (other) => chart.getClientY(this.values[other]) - downEvent.clientY);
    const onMove = (/** @type {PointerEvent} */ { clientY }) =>
      this.#moveSlider(
        name,
        findNearest(this.#getSlider(name).values, (value) => chart.getClientY(value) - clientY),
      );
    chart.root.setPointerCapture(downEvent.pointerId); // The event's target is replaced at each redraw.
    this.#startDrag(onMove);
    if (!handleName) onMove(downEvent);
  }

  /** @param {PointerEvent} downEvent */
  #dragDoubtChart(downEvent) {
    if (downEvent.button) return;
    const chart = this.doubtChart;
    const { name, values } = this.#getSlider("min_confidence");
    const onMove = (/** @type {PointerEvent} */ { clientX }) =>
      this.#moveSlider(
        name,
        findNearest(values, (value) => chart.getClientX(value) - clientX),
      );
    chart.root.setPointerCapture(downEvent.pointerId);
    this.#startDrag(onMove);
    onMove(downEvent);
  }

  getViewState() {
    const values = Object.fromEntries(this.#data.sliders.map(({ name }) => [name, this.values[name]]));
    return { values, viewport: this.map.getViewport() };
  }

  /** @param {{values?: Settings, viewport?: Viewport}} state Each value moves to the nearest one of its slider. */
  async setViewState({ values = {}, viewport }) {
    if (viewport) await this.map.setViewport(viewport);
    const sliders = this.#data.sliders.filter(({ name }) => Number.isFinite(values[name]));
    const entries = sliders.map((slider) => [
      slider.name,
      findNearest(slider.values, (value) => value - values[slider.name]),
    ]);
    await this.#setValues(Object.fromEntries(entries));
  }

  dispose() {
    this.#requests.cancel();
    this.#listeners.abort();
    this.#resizeObserver.disconnect();
    this.map.dispose();
    this.root.remove();
  }
}
