// The two small charts under the map. They are SVG, so that a drag redraws them within a frame.

/** @import { Box, Theme } from "../map/types.js" */
/** @import { Doubt, Levels, Settings, Slider } from "./types.js" */
import { createElement } from "../map/dom.js";
import { formatNumber } from "../map/format.js";
import { SvgSurface } from "../map/surface.js";
import { formatInteger } from "../player/scene.js";
import { formatValue } from "./sliders.js";
import { countPassing } from "./summary.js";
import { findThresholdIndex } from "./variants.js";

const MARGIN = { left: 42, right: 10, top: 24, bottom: 20 };
const MIN_DENSITY_AXIS_LIMIT = 4;
const MIN_ERROR_AXIS_LIMIT = 0.002;
const MIN_SHARE_AXIS_SPAN = 0.05;
const ACTUAL_ERROR_COLOR = "#ee7733";

/**
 * Round up to 1, 2 or 5 times a power of ten.
 * @param {number} value Positive.
 */
export function roundUpToTick(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((mantissa) => mantissa * power >= value) ?? 10);
}

/** @param {number} fraction */
const formatTick = (fraction) => `${formatNumber(100 * fraction, 3)}%`;

class Chart {
  #width = 0;
  #height = 0;

  /** @param {string} className */
  constructor(className) {
    this.root = createElement("div", className);
  }

  /** Read the element's size. That forces a layout, so drawing uses the last measurement. */
  measureSize() {
    this.#width = this.root.clientWidth;
    this.#height = this.root.clientHeight;
  }

  /** @returns {Box} */
  get area() {
    const { left, right, top, bottom } = MARGIN;
    return { left, top, width: this.#width - left - right, height: this.#height - top - bottom };
  }

  /** @param {number} fraction */
  toX(fraction, { left, width } = this.area) {
    return left + fraction * width;
  }

  /** @param {number} fraction */
  toY(fraction, { top, height } = this.area) {
    return top + (1 - fraction) * height;
  }

  /**
   * Replace the chart with empty axes.
   * @param {Theme} theme
   * @param {string} title
   * @param {string[]} xLabels The start, the name and the end of the x axis.
   * @param {[number, string][]} yTicks The height of each, as a fraction, and its label.
   */
  drawAxes(theme, title, xLabels, yTicks) {
    const { area } = this;
    const surface = new SvgSurface(this.#width, this.#height, theme.font);
    const text = { fill: theme.ink, alpha: 0.8 };
    surface.drawText(title, 0, 7, { fill: theme.ink, anchor: "start", size: 13 });
    for (const [fraction, label] of yTicks) {
      const y = this.toY(fraction, area);
      surface.drawLine([area.left, y, this.toX(1, area), y], { stroke: theme.faint });
      surface.drawText(label, area.left - 4, y, { ...text, anchor: "end" });
    }
    /** @type {const} */ (["start", "middle", "end"]).forEach((anchor, index) => {
      surface.drawText(xLabels[index], this.toX(index / 2, area), this.toY(0, area) + 12, { ...text, anchor });
    });
    this.root.replaceChildren(surface.node);
    return surface;
  }
}

/** The cells by density, or the rows by tolerance, with a line for each threshold. */
export class LevelChart extends Chart {
  /** @type {(level: number) => number} */
  #toFraction = (level) => level;

  constructor() {
    super("twk-curve");
    this.root.title = "Drag up or down to move the threshold. The dotted line is the algorithm's own choice.";
  }

  /** @param {number} level */
  getClientY(level) {
    return this.root.getBoundingClientRect().top + this.toY(this.#toFraction(level));
  }

  /**
   * @param {Theme} theme
   * @param {Levels} levels
   * @param {Slider[]} sliders Those of the thresholds, the higher one first.
   * @param {Settings} values
   */
  draw(theme, levels, sliders, values) {
    const { area } = this;
    const { measure, unit, unitCounts } = levels;
    const isLogarithmic = unit === "cell";
    const limit = isLogarithmic ? Math.max(levels.values[0], MIN_DENSITY_AXIS_LIMIT) : 1;
    this.#toFraction = (level) => Math.min(1, isLogarithmic ? Math.log(level) / Math.log(limit) : level);
    const ticks = isLogarithmic ? [1, Math.round(Math.sqrt(limit)), limit] : [0, 0.5, 1];
    const [total] = countPassing(levels, () => true);
    const surface = this.drawAxes(
      theme,
      `${measure} of each ${unit}`,
      ["0", `${unit}s, sorted`, formatInteger(total)],
      ticks.map((tick) => [this.#toFraction(tick), tick.toLocaleString("en", { notation: "compact" })]),
    );
    const toY = (/** @type {number} */ level) => this.toY(this.#toFraction(level), area);
    const [coreCount] = countPassing(levels, (level) => level >= values[sliders[0].name]);
    surface.drawRect(area.left, area.top, (area.width * coreCount) / total, area.height, {
      fill: theme.accent,
      alpha: 0.16,
    });
    const points = levels.values.flatMap((level, index) =>
      [unitCounts[index - 1] ?? 0, unitCounts[index]].flatMap((count) => [this.toX(count / total, area), toY(level)]),
    );
    surface.drawLine(points, { stroke: theme.ink, width: 2 });
    sliders.forEach(({ name, default: defaultValue }, index) => {
      const [left, right, y] = [area.left, this.toX(1, area), toY(values[name])];
      surface.drawLine([left, toY(defaultValue), right, toY(defaultValue)], {
        stroke: theme.ink,
        alpha: 0.6,
        dash: [2, 3],
      });
      surface.drawLine([left, y, right, y], { stroke: theme.accent, width: 2 });
      const handle = this.root.appendChild(
        createElement("span", "twk-handle", `↕ ${name} ${formatValue(values[name])}`),
      );
      handle.dataset.threshold = name;
      handle.style.cssText = `top: ${y}px; ${index ? `left: ${MARGIN.left}px` : `right: ${MARGIN.right}px`}`;
    });
  }
}

/** The error among the core rows against their share of all rows, as `min_confidence` varies. */
export class DoubtChart extends Chart {
  /** @type {(share: number) => number} */
  #toFraction = (share) => share;
  /** @type {Doubt | undefined} */
  #doubt;

  constructor() {
    super("twk-doubt-curve");
    this.root.title =
      "Drag sideways to set the minimum confidence: a smaller core has fewer wrong rows. The expected error is the " +
      "model's own estimate. The actual error compares the clusters with the known label.";
  }

  /** @param {number} minConfidence */
  getClientX(minConfidence) {
    const share = this.#doubt?.coreFractions[findThresholdIndex(this.#doubt, minConfidence)] ?? 0;
    return this.root.getBoundingClientRect().left + this.toX(this.#toFraction(share));
  }

  /**
   * @param {Theme} theme
   * @param {Doubt} doubt
   * @param {number} minConfidence
   */
  draw(theme, doubt, minConfidence) {
    const { area } = this;
    const shares = Array.from(doubt.coreFractions);
    const series = [
      { name: "expected", errors: doubt.expectedErrors, color: theme.accent },
      ...(doubt.actualErrors ? [{ name: "actual", errors: doubt.actualErrors, color: ACTUAL_ERROR_COLOR }] : []),
    ];
    const allErrors = series.flatMap(({ errors }) => Array.from(errors)).filter(Number.isFinite);
    const limit = roundUpToTick(Math.max(MIN_ERROR_AXIS_LIMIT, ...allErrors));
    const high = Math.ceil(100 * shares[0]) / 100;
    const low = Math.max(0, Math.floor(100 * Math.min(...shares, high - MIN_SHARE_AXIS_SPAN)) / 100);
    this.#doubt = doubt;
    this.#toFraction = (share) => (share - low) / (high - low);
    const surface = this.drawAxes(
      theme,
      "Error in the core",
      [formatTick(low), "core share", formatTick(high)],
      [0, 0.5, 1].map((fraction) => [fraction, formatTick(fraction * limit)]),
    );
    const current = findThresholdIndex(doubt, minConfidence);
    const xs = shares.map((share) => this.toX(this.#toFraction(share), area));
    surface.drawLine([xs[current], area.top, xs[current], this.toY(0, area)], { stroke: theme.ink, alpha: 0.6 });
    const legend = this.root.appendChild(createElement("div", "twk-curve-legend"));
    for (const { name, errors, color } of series) {
      const points = xs.map((x, index) => [x, this.toY(errors[index] / limit, area)]);
      surface.drawLine(points.filter(([, y]) => Number.isFinite(y)).flat(), { stroke: color, width: 2 });
      const [x, y] = points[current];
      if (Number.isFinite(y)) surface.drawEllipse(x, y, 4.5, 4.5, { fill: color, stroke: theme.paper });
      legend.appendChild(createElement("span", "", name)).style.borderColor = color;
    }
  }
}
