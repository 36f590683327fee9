// Interaction with single rows: hover, the keyboard cursor, pinning and search.

/** @import { RowMap } from "./row_map.js" */
/** @import { RowRecord } from "./types.js" */
import { Inspector } from "./inspector.js";
import { createLatestTaskRunner } from "./latest_task.js";
import { centerViewport } from "./viewport.js";

const MOUSE_RADIUS = 10;
const TOUCH_RADIUS = 22;
/** Over a raster, a mark takes precedence over the other rows only within this distance. */
const MARK_RADIUS_OVER_RASTER = 4;

export class RowController {
  #map;
  #runHover;
  #runPin;
  #runSearch;
  /** @type {RowRecord | null} The row in the tooltip. */
  #hoveredRecord = null;
  #cursorRow = -1;

  /** @param {RowMap} map */
  constructor(map) {
    this.#map = map;
    const showError = (/** @type {unknown} */ error) => map.showError(error);
    this.#runHover = createLatestTaskRunner(showError);
    this.#runPin = createLatestTaskRunner(showError);
    this.#runSearch = createLatestTaskRunner(showError);
    this.inspector = new Inspector(map.stage, (row) => this.pinRow(row));
  }

  /**
   * @param {number[]} pixel
   * @param {number} radius
   */
  async #findRecord(pixel, radius) {
    const { camera, rowLayer, source } = this.#map;
    const isRaster = Boolean(rowLayer.detail?.image);
    const row = rowLayer.findMark(pixel, camera, isRaster ? MARK_RADIUS_OVER_RASTER : radius);
    if (row >= 0) return row === this.#hoveredRecord?.row ? this.#hoveredRecord : source.getRecord(row);
    const radii = camera.scale.map((scale) => radius / scale);
    return isRaster ? source.findRecord(camera.toFrame(pixel), radii) : null;
  }

  /** @param {RowRecord | null} record */
  #showRecord(record) {
    const { tooltip, camera } = this.#map;
    this.#hoveredRecord = record;
    if (record) tooltip.showRecord(record, camera.toPixel(record.position));
    else tooltip.hide();
  }

  /**
   * Show the record of the row at `pixel`. Null cancels a pending request, and leaves the tooltip to the caller.
   * @param {number[] | null} pixel
   */
  hoverPixel(pixel) {
    if (!pixel) this.#hoveredRecord = null;
    return this.#runHover(async (isSuperseded) => {
      const record = pixel && (await this.#findRecord(pixel, MOUSE_RADIUS));
      if (pixel && !isSuperseded()) this.#showRecord(record);
    });
  }

  /** @param {number} offset The number of marks to move by, from left to right. */
  moveCursor(offset) {
    const { rowLayer, camera, source, tooltip } = this.#map;
    const rows = rowLayer.listVisibleRows(camera);
    if (rows.length === 0) {
      const center = [camera.left + camera.width / 2, camera.top + camera.height / 2];
      const hit = { title: "No single rows are drawn here", lines: ["Zoom with + and −."], bounds: [...center, 0, 0] };
      return tooltip.showHit(hit, center);
    }
    const index = rows.indexOf(this.#cursorRow);
    const row = rows.at(index < 0 ? Math.min(offset, 0) : (index + offset) % rows.length) ?? -1;
    this.#cursorRow = row;
    return this.#runHover(async () => this.#showRecord(await source.getRecord(row)));
  }

  pinCursor() {
    return this.#cursorRow >= 0 ? this.pinRow(this.#cursorRow) : undefined;
  }

  /**
   * Pin the row at `pixel`, or unpin if there is none.
   * @param {number[]} pixel
   * @param {boolean} isTouch
   */
  pinPixel(pixel, isTouch) {
    return this.#runPin(async () => {
      const record = await this.#findRecord(pixel, isTouch ? TOUCH_RADIUS : MOUSE_RADIUS);
      await this.#showInspection(record?.row ?? null);
    });
  }

  /** @param {number | null} row */
  pinRow(row) {
    // The focused button is about to be removed.
    if (this.#map.root.contains(document.activeElement)) this.#map.stage.focus({ preventScroll: true });
    return this.#runPin(() => this.#showInspection(row));
  }

  /** Update the pinned row for new data, in which row indices are unchanged only if `hasSameRows`. */
  refreshPin(/** @type {boolean} */ hasSameRows) {
    const row = this.inspector.inspection?.record.row;
    this.#hoveredRecord = null;
    this.#cursorRow = -1;
    if (row === undefined) return;
    this.inspector.hide();
    this.#runPin(() => this.#showInspection(hasSameRows ? row : null));
  }

  /** @param {number | null} row */
  async #showInspection(row) {
    const map = this.#map;
    if (row === null) {
      this.inspector.hide();
    } else {
      const inspection = await map.source.inspectRow(row);
      const { position } = inspection.record;
      const [x, y] = map.camera.toPixel(position);
      if (!map.camera.isVisible(x, y) && !map.camera.is3d) {
        await map.setViewport(centerViewport(map.getViewport(), position));
      }
      const pixel = map.camera.toPixel(position);
      const corner = { isLeft: pixel[0] > map.stage.clientWidth / 2, isTop: pixel[1] > map.stage.clientHeight / 2 };
      this.inspector.show(inspection, map.data, corner);
      map.showHover(null);
    }
    map.paint();
    map.dispatchEvent(new CustomEvent("pin", { detail: { row } }));
  }

  /** @param {string} text */
  searchRows(text) {
    const map = this.#map;
    return this.#runSearch(async (isSuperseded) => {
      const result = text.trim() ? await map.source.searchRows(text) : null;
      if (!isSuperseded()) map.toolbar?.showResults(result, map.data);
    });
  }
}
