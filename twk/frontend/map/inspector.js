// The panel for a pinned row: its values, the columns that decided its cluster, and its nearest rows.

/** @import { Attribution, DrawContext, Inspection, MapData, RowSummary } from "./types.js" */
import { createElement, createSwatch } from "./dom.js";
import { createFieldList } from "./tooltip.js";

/**
 * @param {RowSummary} summary
 * @param {MapData} data
 * @param {(row: number) => void} onSelect
 */
export function createRowButton({ row, title, cluster, text }, { colors, neutralColor }, onSelect) {
  const excerpt = text && !title.includes(text) && createElement("span", "twk-rowmap-muted", ` ${text}`);
  const button = createElement("button", "twk-rowmap-row", createSwatch(colors[cluster] ?? neutralColor), title, excerpt);
  button.type = "button";
  button.addEventListener("click", () => onSelect(row));
  return button;
}

/**
 * @param {Attribution} attribution
 * @param {string[][]} fields The row's column names and values.
 */
function createAttribution({ heading, fractions }, fields) {
  const bars = fractions.map(([name, fraction]) => {
    const value = fields.find(([fieldName]) => fieldName === name)?.[1];
    const percent = `${Math.round(100 * fraction)}%`;
    const label = createElement("span", "", value ? `${name}: ${value}` : name);
    const bar = createElement("div", "twk-rowmap-bar", label, createElement("span", "", percent));
    bar.style.setProperty("--twk-fraction", percent);
    return bar;
  });
  return createElement("section", "", createElement("div", "twk-rowmap-heading", heading), ...bars);
}

export class Inspector {
  /** @type {Inspection | null} */
  inspection = null;

  /**
   * @param {HTMLElement} stage
   * @param {(row: number | null) => void} onPin
   */
  constructor(stage, onPin) {
    this.onPin = onPin;
    this.element = stage.appendChild(createElement("aside", "twk-rowmap-inspector"));
    this.element.ariaLabel = "Pinned row";
    this.element.hidden = true;
  }

  hide() {
    this.inspection = null;
    this.element.hidden = true;
  }

  /**
   * @param {Inspection} inspection
   * @param {MapData} data
   * @param {{isLeft: boolean, isTop: boolean}} corner The corner opposite the row, so that the panel does not cover it.
   */
  show(inspection, data, { isLeft, isTop }) {
    const { record, attribution, neighbors } = inspection;
    const closeButton = createElement("button", "twk-rowmap-close", "×");
    closeButton.ariaLabel = "Unpin the row";
    closeButton.addEventListener("click", () => this.onPin(null));
    const neighborButtons = neighbors.map((neighbor) => createRowButton(neighbor, data, this.onPin));
    const content = createElement(
      "div",
      "",
      createElement("header", "", createElement("b", "", record.title), closeButton),
      ...record.status.map((line) => createElement("div", "", line)),
      attribution && createAttribution(attribution, record.fields),
      neighbors.length > 0 && createElement("div", "twk-rowmap-heading", "Nearest rows, over all clustered columns"),
      ...neighborButtons,
      record.fields.length > 0 && createElement("div", "twk-rowmap-heading", "Values"),
      createFieldList(record),
    );
    this.inspection = inspection;
    this.element.replaceChildren(content);
    this.element.classList.toggle("twk-rowmap-left", isLeft);
    this.element.classList.toggle("twk-rowmap-top", isTop);
    this.element.hidden = false;
    this.element.scrollTop = 0;
  }

  /**
   * Mark the pinned row, and link it to its nearest rows.
   * @param {DrawContext} context
   */
  draw({ surface, camera, theme }) {
    if (!this.inspection) return;
    const [x, y] = camera.toPixel(this.inspection.record.position);
    for (const { position } of this.inspection.neighbors) {
      const [neighborX, neighborY] = camera.toPixel(position);
      surface.drawLine([x, y, neighborX, neighborY], { stroke: theme.ink, alpha: 0.6 });
      surface.drawEllipse(neighborX, neighborY, 5.5, 5.5, { stroke: theme.ink, width: 1.2 });
    }
    surface.drawEllipse(x, y, 9, 9, { stroke: theme.paper, width: 5 });
    surface.drawEllipse(x, y, 9, 9, { stroke: theme.ink, width: 2.5 });
  }
}
