// A mountable module that makes the tiles or bars of a plotly figure selectable, by pointer and by keyboard.

/* global Plotly */
/** @import { Settings } from "./types.js" */
import { createElement } from "../map/dom.js";
import { getAxisGeometry } from "../map/plotly_adapter.js";

/** @typedef {{x: number, y?: number, label: string, settings: Settings}} Option Without `y`, it is a whole column. */

/** @type {Record<string, number[]>} */
const ARROW_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

/**
 * Return the index of the nearest option in `direction` from option `index`, or `index` if there is none.
 * @param {{x: number, y?: number}[]} options
 * @param {number} index
 * @param {number[]} direction
 */
export function findNeighbor(options, index, [xSign, ySign]) {
  const { x: startX, y: startY = 0 } = options[index];
  const distances = options.map(({ x, y = 0 }) => {
    const advance = xSign * (x - startX) + ySign * (y - startY);
    const deviation = Math.abs(ySign * (x - startX) + xSign * (y - startY));
    return advance > 0 ? advance + options.length * deviation : Infinity;
  });
  const minDistance = Math.min(...distances);
  return minDistance === Infinity ? index : distances.indexOf(minDistance);
}

class OptionList {
  /** @type {Option[]} */
  #options = [];
  #activeIndex = 0;
  #plot;
  #send;

  /**
   * @param {HTMLElement} root
   * @param {any} plot
   * @param {(settings: Settings) => void} send
   */
  constructor(root, plot, send) {
    this.#plot = plot;
    this.#send = send;
    // One button moves over the options, so that the chart is a single stop for Tab.
    this.cursor = Object.assign(createElement("button", "twk-option"), { type: "button", ariaLive: "polite" });
    this.group = root.appendChild(Object.assign(createElement("div", "twk-options", this.cursor), { role: "group" }));
    root.insertBefore(this.group, plot);
    this.cursor.onclick = () => this.#apply(this.#activeIndex);
    this.cursor.onfocus = () => this.#showCursor();
    this.cursor.onblur = () => Plotly.Fx.unhover(plot);
    this.cursor.onkeydown = (event) => this.#handleKey(event);
    plot.on("plotly_afterplot", () => this.#showCursor());
    plot.on("plotly_click", (/** @type {any} */ { points: [point] }) => {
      this.#apply(this.#options.findIndex(({ x, y = point.y }) => x === point.x && y === point.y));
    });
  }

  /** @param {{label: string, options: Option[]}} data */
  update({ label, options }) {
    this.#options = options;
    this.#activeIndex = Math.max(0, Math.min(this.#activeIndex, options.length - 1));
    this.group.ariaLabel = `${label}. Arrow keys move, and Enter applies.`;
    this.#showCursor();
  }

  /** @param {number} index */
  #apply(index) {
    if (index < 0) return;
    const { settings } = this.#options[index];
    this.#activeIndex = index;
    document.dispatchEvent(new CustomEvent("twk-settings", { detail: settings }));
    this.#send(settings);
  }

  /** @param {KeyboardEvent} event */
  #handleKey(event) {
    const direction = ARROW_DIRECTIONS[event.key];
    if (!direction) return;
    event.preventDefault();
    this.#activeIndex = findNeighbor(this.#options, this.#activeIndex, direction);
    this.#showCursor();
  }

  #showCursor() {
    const option = this.#options[this.#activeIndex];
    const geometry = getAxisGeometry(this.#plot);
    this.cursor.hidden = !option;
    if (!option || !geometry) return;
    const { left, top, width, height, xRange, yRange } = geometry;
    const xScale = width / (xRange[1] - xRange[0]);
    const yScale = height / (yRange[1] - yRange[0]);
    const [yOffset, ySize] = option.y === undefined ? [0, height] : [(yRange[1] - option.y - 0.5) * yScale, yScale];
    const xOffset = (option.x - 0.5 - xRange[0]) * xScale;
    this.cursor.style.cssText = `left: ${left + xOffset}px; top: ${top + yOffset}px; width: ${xScale}px; height: ${ySize}px`;
    this.cursor.ariaLabel = option.label;
    if (this.cursor.matches(":focus")) Plotly.Fx.hover(this.#plot, { xval: option.x, yval: option.y ?? 0 });
  }
}

/** @param {{root: HTMLElement, plot: any, data: any, send: (settings: Settings) => void, state: {list?: OptionList}}} context */
export function render({ root, plot, data, send, state }) {
  state.list ??= new OptionList(root, plot, send);
  state.list.update(data);
}
