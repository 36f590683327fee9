// Draws the rows of the current viewport, and requests new detail from the row source.

/** @import { Camera } from "./camera.js" */
/** @import { Detail, DrawContext, MapData, RowSource, RowStyle, Viewport } from "./types.js" */
import { loadImage } from "./dom.js";
import { createLatestTaskRunner } from "./latest_task.js";
import { drawRowMarker } from "./marks.js";
import { CORE } from "./regions.js";
import { CanvasSurface } from "./surface.js";

const MIN_RADIUS = 1.9;
const MAX_RADIUS = 4.5;
const RADIUS_PER_SPACING = 0.17;
const RADIUS_OVER_RASTER = 2.5;

/** @typedef {Detail & {image: HTMLImageElement | null, requestKey: string, viewKey: string}} LoadedDetail */

/**
 * Return the index of the point nearest to `pixel`, or -1 if none is within `maxDistance`.
 * @param {{x: ArrayLike<number>, y: ArrayLike<number>}} points
 * @param {number[]} pixel
 * @param {number} maxDistance
 */
export function findNearestPoint({ x, y }, pixel, maxDistance) {
  let nearestIndex = -1;
  let minSquaredDistance = maxDistance ** 2;
  for (let index = 0; index < x.length; index++) {
    const squaredDistance = (x[index] - pixel[0]) ** 2 + (y[index] - pixel[1]) ** 2;
    if (squaredDistance < minSquaredDistance) [nearestIndex, minSquaredDistance] = [index, squaredDistance];
  }
  return nearestIndex;
}

export class RowLayer {
  /** @type {Map<string, LoadedDetail>} The last detail for each color key, so that a change of step needs no request. */
  #details = new Map();
  /** @type {{canvas: HTMLCanvasElement, detail?: LoadedDetail, cameraKey?: string}} The rows as last drawn. */
  #cache = { canvas: document.createElement("canvas") };
  #runLatest;
  #onLoad;
  /** @type {LoadedDetail | undefined} The detail on screen. It is stale while a request is pending. */
  detail;

  /**
   * @param {() => void} onLoad Called when `detail` has changed.
   * @param {(error: unknown) => void} onError
   */
  constructor(onLoad, onError) {
    this.#onLoad = onLoad;
    this.#runLatest = createLatestTaskRunner(onError);
  }

  /**
   * Make `detail` match the arguments: at once if it is cached, otherwise by the time the promise resolves.
   * @param {{source: RowSource, data: MapData, viewport: Viewport, camera: Camera, color: string}} request
   */
  update({ source, data, viewport, camera, color }) {
    const size = [Math.round(camera.width), Math.round(camera.height)];
    const ranges = [...viewport.x, ...viewport.y].map((value) => value.toPrecision(9));
    const requestKey = camera.is3d ? data.key : [data.key, ranges, size].join();
    const cached = this.#details.get(color);
    if (cached?.requestKey === requestKey) this.detail = cached;
    else if (this.detail?.viewKey !== data.viewKey) this.detail = undefined;

    return this.#runLatest(async (isSuperseded) => {
      let detail = this.#details.get(color);
      if (detail?.requestKey !== requestKey) {
        const response = await source.getDetail(viewport, size, color);
        const image = response.raster ? await loadImage(response.raster) : null;
        detail = { ...response, image, requestKey, viewKey: data.viewKey };
        this.#details.set(color, detail);
      }
      if (isSuperseded() || detail === this.detail) return;
      this.detail = detail;
      this.#onLoad();
    });
  }

  /**
   * @param {DrawContext} context
   * @param {MapData} data
   * @param {RowStyle} style
   */
  draw({ surface, camera, theme }, data, { opacity }) {
    const { detail } = this;
    if (!detail) return;
    if (!(surface instanceof CanvasSurface)) {
      this.#drawDetail({ surface, camera, theme }, detail, data, opacity);
      return;
    }
    const cache = this.#cache;
    const [width, height] = [Math.ceil(camera.left + camera.width), Math.ceil(camera.top + camera.height)];
    if (cache.detail !== detail || cache.cameraKey !== camera.key) {
      const cacheSurface = new CanvasSurface(cache.canvas, width, height, theme.font);
      this.#drawDetail({ surface: cacheSurface, camera, theme }, detail, data, 1);
      Object.assign(cache, { detail, cameraKey: camera.key });
    }
    surface.drawImage(cache.canvas, 0, 0, width, height, opacity);
  }

  /**
   * @param {DrawContext} context
   * @param {LoadedDetail} detail
   * @param {MapData} data
   * @param {number} alpha
   */
  #drawDetail({ surface, camera }, { marks, coloring, image, viewport }, { neutralColor }, alpha) {
    if (image) {
      const [left, top] = camera.toPixel([viewport.x[0], viewport.y[1]]);
      const [right, bottom] = camera.toPixel([viewport.x[1], viewport.y[0]]);
      surface.drawImage(image, left, top, right - left, bottom - top, alpha);
    }
    const { x, y } = camera.toPixels(marks.coordinates);
    const indices = Array.from(x.keys()).filter((index) => camera.isVisible(x[index], y[index]));
    const spacing = Math.sqrt((camera.width * camera.height) / indices.length);
    const radius = image ? RADIUS_OVER_RASTER : Math.min(MAX_RADIUS, Math.max(MIN_RADIUS, RADIUS_PER_SPACING * spacing));
    // Rows without a color go below the others. Regions belong to the clustering, so "none" does not show them.
    indices.sort((first, second) => Number(marks.codes[first] >= 0) - Number(marks.codes[second] >= 0));
    for (const index of indices) {
      const region = coloring.key === "none" ? CORE : marks.regions[index];
      const color = coloring.colors[marks.codes[index]] ?? neutralColor;
      drawRowMarker(surface, x[index], y[index], { radius, region, color, alpha });
    }
  }

  /**
   * Return the row of the mark nearest to `pixel`, or -1.
   * @param {number[]} pixel
   * @param {Camera} camera
   * @param {number} maxDistance
   */
  findMark(pixel, camera, maxDistance) {
    if (!this.detail) return -1;
    const { coordinates, rows } = this.detail.marks;
    return rows[findNearestPoint(camera.toPixels(coordinates), pixel, maxDistance)] ?? -1;
  }

  /**
   * List the rows of the visible marks, from left to right.
   * @param {Camera} camera
   */
  listVisibleRows(camera) {
    if (!this.detail) return [];
    const { coordinates, rows } = this.detail.marks;
    const { x, y } = camera.toPixels(coordinates);
    const indices = Array.from(x.keys()).filter((index) => camera.isVisible(x[index], y[index]));
    return indices.sort((first, second) => x[first] - x[second]).map((index) => rows[index]);
  }
}
