// The lasso or box selection. The host finds and profiles the rows inside it.

/* global Plotly */
/** @import { RowMap } from "./row_map.js" */
/** @import { DrawContext } from "./types.js" */

/** @typedef {{x: number[], y: number[]}} Polygon Vertices in plot coordinates. */

const UNSELECTED_FADE = 0.65;

export class Selection {
  /** @type {Polygon | null} */
  polygon = null;
  #map;

  /** @param {RowMap} map */
  constructor(map) {
    this.#map = map;
  }

  listenToPlot() {
    const { plot } = this.#map;
    plot.on("plotly_selected", (/** @type {any} */ event) => {
      if (event?.lassoPoints) this.setPolygon(event.lassoPoints);
      else if (event?.range) this.selectBox(event.range.x, event.range.y);
      else return;
      // Plotly's own outline could be edited or extended to several shapes, which the host would not see.
      setTimeout(() => this.#map.isReady && Plotly.relayout(plot, { selections: [] }));
    });
    plot.on("plotly_doubleclick", () => this.setPolygon(null));
    // With a selection tool, plotly reports a double click as this event and does not reset the axes.
    plot.on("plotly_deselect", () => {
      if (this.polygon) this.setPolygon(null);
      else this.#map.setViewport({ x: [0, 1], y: [0, 1] });
    });
  }

  /**
   * @param {number[]} xRange
   * @param {number[]} yRange
   */
  selectBox([left, right], [bottom, top]) {
    this.setPolygon({ x: [left, right, right, left], y: [bottom, bottom, top, top] });
  }

  /** @param {Polygon | null} polygon */
  setPolygon(polygon) {
    if (JSON.stringify(polygon) === JSON.stringify(this.polygon)) return;
    this.polygon = polygon;
    this.#map.paint();
    this.#map.dispatchEvent(new CustomEvent("select", { detail: { polygon } }));
  }

  /** Discard the polygon without an event, because the coordinates that it refers to are gone. */
  reset() {
    this.polygon = null;
  }

  /**
   * Fade everything outside the polygon.
   * @param {DrawContext} context
   */
  draw({ surface, camera, theme }) {
    if (!this.polygon) return;
    const { low, span } = this.#map.data.frame;
    const { x, y } = this.polygon;
    const vertices = x.map((value, index) => camera.toPixel([(value - low[0]) / span[0], (y[index] - low[1]) / span[1]]));
    const signedArea = vertices.reduce((sum, [x0, y0], index) => {
      const [x1, y1] = vertices[(index + 1) % vertices.length];
      return sum + x0 * y1 - x1 * y0;
    }, 0);
    // The hole must wind against the outer rectangle, which is clockwise on screen.
    const hole = signedArea > 0 ? vertices.toReversed() : vertices;
    const outline = [...hole, hole[0]].flat();
    const { left, top } = camera;
    const [right, bottom] = [left + camera.width, top + camera.height];
    const border = [left, top, right, top, right, bottom, left, bottom, left, top];
    surface.drawLine([...border, ...outline], { fill: theme.paper, alpha: UNSELECTED_FADE });
    surface.drawLine(outline, { stroke: theme.accent, width: 2 });
  }
}
