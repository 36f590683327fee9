// The hover tooltip, and the outline around its subject.

/** @import { Hit, RowRecord } from "./types.js" */
import { createElement } from "./dom.js";
import { formatCount } from "./format.js";

const POINTER_OFFSET = 18;
const MAX_HOVER_FIELDS = 8;

/**
 * @param {RowRecord} record
 * @param {number} [maxCount]
 */
export function createFieldList({ fields, omittedFieldCount }, maxCount = fields.length) {
  const items = fields
    .slice(0, maxCount)
    .flatMap(([name, value]) => [createElement("dt", "", name), createElement("dd", "", value || "missing")]);
  const omittedCount = omittedFieldCount + Math.max(0, fields.length - maxCount);
  const omitted = omittedCount > 0 && createElement("dt", "", `and ${formatCount(omittedCount, "more column")}`);
  return createElement("dl", "twk-rowmap-fields", ...items, omitted);
}

export class Tooltip {
  /** @param {HTMLElement} stage */
  constructor(stage) {
    this.stage = stage;
    this.outline = stage.appendChild(createElement("div", "twk-rowmap-outline"));
    this.element = stage.appendChild(createElement("div", "twk-rowmap-tooltip"));
    this.element.role = "status";
    this.hide();
  }

  hide() {
    this.element.hidden = true;
    this.outline.hidden = true;
  }

  /**
   * @param {Hit} hit
   * @param {number[]} pixel
   * @param {Node} [details] Appended after the lines.
   */
  showHit({ title, lines, bounds, isRound }, pixel, details) {
    const { element, outline, stage } = this;
    element.hidden = false;
    outline.hidden = false;
    element.replaceChildren(createElement("b", "", title), ...lines.map((line) => createElement("div", "", line)));
    if (details) element.append(details);
    const [left, top, width, height] = bounds.map((length) => `${length}px`);
    Object.assign(outline.style, { left, top, width, height, borderRadius: isRound ? "50%" : "0" });
    /** @type {(pointer: number, size: number, limit: number) => string} */
    const getOffset = (pointer, size, limit) => {
      const fitsAfter = pointer + POINTER_OFFSET + size < limit;
      return `${Math.max(0, fitsAfter ? pointer + POINTER_OFFSET : pointer - POINTER_OFFSET - size)}px`;
    };
    element.style.left = getOffset(pixel[0], element.offsetWidth, stage.clientWidth);
    element.style.top = getOffset(pixel[1], element.offsetHeight, stage.clientHeight);
  }

  /**
   * @param {RowRecord} record
   * @param {number[]} pixel The row's position.
   */
  showRecord(record, pixel) {
    const hit = { title: record.title, lines: record.status, bounds: [pixel[0] - 6, pixel[1] - 6, 12, 12], isRound: true };
    this.showHit(hit, pixel, createFieldList(record, MAX_HOVER_FIELDS));
  }
}
