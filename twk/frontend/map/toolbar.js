// The controls above the map.

/** @import { MapData, SearchResult } from "./types.js" */
import { createElement } from "./dom.js";
import { formatCount } from "./format.js";
import { createRowButton } from "./inspector.js";

export class Toolbar {
  /**
   * @param {object} handlers
   * @param {(key: string) => void} handlers.onColor
   * @param {(isShown: boolean) => void} handlers.onLoadings
   * @param {(text: string) => void} handlers.onSearch
   * @param {(row: number) => void} handlers.onPin
   */
  constructor({ onColor, onLoadings, onSearch, onPin }) {
    this.onPin = onPin;
    this.colorSelect = createElement("select", "");
    this.colorSelect.title = "Colour the rows by cluster, confidence, known label or any column.";
    this.colorSelect.addEventListener("change", () => onColor(this.colorSelect.value));

    this.loadingsCheckbox = Object.assign(createElement("input", ""), { type: "checkbox" });
    this.loadingsCheckbox.addEventListener("change", () => onLoadings(this.loadingsCheckbox.checked));
    this.loadingsLabel = createElement("label", "", this.loadingsCheckbox, "Loadings");
    this.loadingsLabel.title = "Arrows show the direction in which each of the most influential columns increases.";

    this.searchInput = Object.assign(createElement("input", ""), { type: "search", placeholder: "Find a row" });
    this.searchInput.ariaLabel = "Find a row";
    this.searchInput.title = "Type an ID, any text in the row, or its row number.";
    this.searchInput.addEventListener("input", () => onSearch(this.searchInput.value));
    this.results = createElement("div", "twk-rowmap-results");
    this.results.hidden = true;
    const search = createElement("div", "twk-rowmap-search", this.searchInput, this.results);
    search.addEventListener("keydown", (event) => this.#handleSearchKey(event));
    search.addEventListener("focusout", ({ relatedTarget }) => {
      if (!search.contains(/** @type {Node | null} */ (relatedTarget))) this.results.hidden = true;
    });
    // Safari does not focus a clicked button, so the list would close before the click.
    this.results.addEventListener("mousedown", (event) => event.preventDefault());

    const colorLabel = createElement("label", "", "Colour", this.colorSelect);
    this.element = createElement("div", "twk-rowmap-toolbar", colorLabel, this.loadingsLabel, search);
  }

  /**
   * @param {MapData} data
   * @param {string} color
   */
  setOptions({ colorOptions, loadings }, color) {
    this.colorSelect.replaceChildren(...colorOptions.map(([key, label]) => new Option(label, key)));
    this.colorSelect.value = color;
    this.loadingsLabel.hidden = loadings.length === 0;
    this.results.hidden = true;
  }

  /**
   * @param {SearchResult | null} result
   * @param {MapData} data
   */
  showResults(result, data) {
    this.results.hidden = !result;
    if (!result) return;
    const { matches, matchCount } = result;
    const selectRow = (/** @type {number} */ row) => {
      this.results.hidden = true;
      this.onPin(row);
    };
    const suffix = matchCount > matches.length ? `, the first ${matches.length} listed` : "";
    const summary = createElement("div", "twk-rowmap-muted", `${formatCount(matchCount, "row")} found${suffix}`);
    summary.role = "status";
    this.results.replaceChildren(summary, ...matches.map((match) => createRowButton(match, data, selectRow)));
  }

  /** @param {KeyboardEvent} event */
  #handleSearchKey(event) {
    const buttons = this.results.hidden ? [] : [...this.results.querySelectorAll("button")];
    const controls = [this.searchInput, ...buttons];
    const index = controls.findIndex((control) => control === event.target);
    if (event.key === "ArrowDown") controls[index + 1]?.focus();
    else if (event.key === "ArrowUp") controls[index - 1]?.focus();
    else if (event.key === "Enter") buttons[Math.max(0, index - 1)]?.click();
    else if (event.key === "Escape") this.results.hidden = true;
    else return;
    event.preventDefault();
    event.stopPropagation();
  }
}
