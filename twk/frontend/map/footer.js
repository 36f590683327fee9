// The color legend and the caption below the map.

/** @import { Coloring, DrawContext, TextStyle } from "./types.js" */
import { createElement, createSwatch } from "./dom.js";
import { truncateText } from "./format.js";

const MAX_LEGEND_ENTRIES = 12;
const MAX_LEGEND_LABEL_LENGTH = 28;
const LINE_HEIGHT = 15;
const CHARACTER_WIDTH = 6.5;

/**
 * @param {Coloring} coloring
 * @param {string} neutralColor For a label without a color.
 * @returns {HTMLElement[]}
 */
function createLegendEntries({ colors, labels, isContinuous }, neutralColor) {
  if (isContinuous) {
    const ramp = createSwatch(`linear-gradient(to right, ${colors.join()})`);
    const ticks = createElement("span", "", ...labels.map((label) => createElement("span", "", label)));
    return [createElement("span", "twk-rowmap-ramp", ramp, ticks)];
  }
  const entries = labels.slice(0, MAX_LEGEND_ENTRIES).map((label, code) => {
    const swatch = createSwatch(colors[code] ?? neutralColor);
    return createElement("span", "", swatch, truncateText(label, MAX_LEGEND_LABEL_LENGTH));
  });
  const omittedCount = labels.length - entries.length;
  return omittedCount ? [...entries, createElement("span", "", `and ${omittedCount} more`)] : entries;
}

export class Footer {
  legend = createElement("div", "twk-rowmap-legend");
  caption = createElement("div", "twk-rowmap-caption");
  /** @type {Coloring | undefined} */
  #coloring;

  /** @param {(string | undefined)[]} sentences Empty ones are skipped. */
  setCaption(sentences) {
    const text = sentences.filter(Boolean).join(" ");
    if (this.caption.textContent !== text) Object.assign(this.caption, { textContent: text, title: text });
  }

  /**
   * @param {Coloring | undefined} coloring
   * @param {string} neutralColor
   */
  setLegend(coloring, neutralColor) {
    if (coloring === this.#coloring) return;
    this.#coloring = coloring;
    this.legend.replaceChildren(...(coloring ? createLegendEntries(coloring, neutralColor) : []));
  }

  /**
   * Draw the caption and the legend inside the plot area, for a saved image.
   * @param {DrawContext} context
   * @param {string} neutralColor
   */
  draw({ surface, camera, theme }, neutralColor) {
    const maxLength = Math.floor(camera.width / CHARACTER_WIDTH);
    const captionLines = this.caption.textContent.match(new RegExp(`\\S.{0,${maxLength}}(?=\\s|$)`, "g")) ?? [];
    const { colors = [], labels = [], isContinuous } = this.#coloring ?? {};
    /** @type {TextStyle} */
    const style = { fill: theme.ink, stroke: theme.paper, width: 3, anchor: "start" };
    const getY = (/** @type {number} */ line) => camera.top + 10 + line * LINE_HEIGHT;
    captionLines.forEach((line, index) => surface.drawText(line, camera.left + 6, getY(index), style));
    labels.slice(0, MAX_LEGEND_ENTRIES).forEach((label, index) => {
      const code = isContinuous ? Math.round((index * (colors.length - 1)) / (labels.length - 1)) : index;
      const y = getY(captionLines.length + index);
      surface.drawEllipse(camera.left + 11, y, 5, 5, { fill: colors[code] ?? neutralColor });
      surface.drawText(truncateText(label, MAX_LEGEND_LABEL_LENGTH), camera.left + 21, y, style);
    });
  }
}
