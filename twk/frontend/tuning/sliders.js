// One range input for each tunable parameter.

/** @import { Settings, Slider } from "./types.js" */
import { createElement } from "../map/dom.js";

/** @param {number} value */
export const formatValue = (value) => value.toLocaleString("en", { maximumFractionDigits: 6 });

/**
 * Return the value of `slider` nearest to `value` that keeps the lower threshold strictly below the higher one.
 * @param {Slider} slider
 * @param {number} value
 * @param {string[]} thresholdNames The higher one first.
 * @param {Settings} values
 */
export function constrainValue({ name, values: candidates }, value, [upperName, lowerName], values) {
  const [upper, lower] = [values[upperName], values[lowerName]];
  if (name === lowerName && value >= upper) return candidates.findLast((other) => other < upper) ?? lower;
  if (name === upperName && value <= lower) return candidates.find((other) => other > lower) ?? upper;
  return value;
}

export class Sliders {
  root = createElement("div", "twk-sliders");
  /** @type {Map<string, {row: HTMLElement, input: HTMLInputElement, output: HTMLElement}>} */
  #controls = new Map();
  #onInput;

  /** @param {(name: string, valueIndex: number) => void} onInput */
  constructor(onInput) {
    this.#onInput = onInput;
  }

  /** @param {Slider} slider */
  #createControl({ name, label, help }) {
    const input = Object.assign(createElement("input", ""), { type: "range", min: 0, name, ariaLabel: label });
    input.oninput = () => this.#onInput(name, input.valueAsNumber);
    const output = createElement("output", "");
    const row = Object.assign(createElement("label", "twk-slider", label, input, output), { title: help });
    return { row, input, output };
  }

  /**
   * @param {Slider[]} sliders
   * @param {Settings} values
   */
  update(sliders, values) {
    // Existing inputs are kept, and with them the focus and any drag.
    if (String(sliders.map(({ name }) => name)) !== String([...this.#controls.keys()])) {
      this.#controls = new Map(sliders.map((slider) => [slider.name, this.#createControl(slider)]));
      this.root.replaceChildren(...[...this.#controls.values()].map(({ row }) => row));
    }
    [...this.#controls.values()].forEach(({ input, output }, index) => {
      const slider = sliders[index];
      const value = values[slider.name];
      const valueIndex = Math.max(
        0,
        slider.values.findLastIndex((candidate) => candidate <= value),
      );
      Object.assign(input, { max: slider.values.length - 1, value: valueIndex, ariaValueText: formatValue(value) });
      output.replaceChildren(
        createElement("b", "", formatValue(value)),
        value === slider.default ? ` ${slider.defaultLabel}` : "",
      );
    });
  }
}
