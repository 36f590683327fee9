// The symbols for rows and centers: core is solid, edge is hollow, and an outlier is a cross.

/** @import { DrawContext, MapData, Style, Surface, Theme } from "./types.js" */
import { EDGE, OUTLIER } from "./regions.js";

const MAX_LARGE_CENTER_MARKERS = 30;

/**
 * @param {Surface} surface
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 * @param {Style} style
 */
export function drawCross(surface, x, y, radius, style) {
  const [left, right, top, bottom] = [x - radius, x + radius, y - radius, y + radius];
  surface.drawLine([left, top, right, bottom, x, y, left, bottom, right, top], style);
}

/**
 * @param {Surface} surface
 * @param {number} x
 * @param {number} y
 * @param {number} cluster
 * @param {string} color
 * @param {Theme} theme
 * @param {number} [radius]
 */
export function drawCenterMarker(surface, x, y, cluster, color, theme, radius = 11) {
  surface.drawEllipse(x, y, radius, radius, { fill: theme.paper, stroke: color, width: radius / 3.6 });
  surface.drawText(String(cluster), x, y, { fill: theme.ink, size: radius + 2 });
}

/**
 * @param {Surface} surface
 * @param {number} x
 * @param {number} y
 * @param {{radius: number, region: number, color: string, alpha: number}} mark
 */
export function drawRowMarker(surface, x, y, { radius, region, color, alpha }) {
  if (region === OUTLIER) drawCross(surface, x, y, radius + 0.5, { stroke: color, width: 1.5, alpha });
  else if (region === EDGE) surface.drawEllipse(x, y, radius, radius, { stroke: color, width: 1.1, alpha });
  else surface.drawEllipse(x, y, radius, radius, { fill: color, alpha: 0.88 * alpha });
}

/**
 * @param {DrawContext} context
 * @param {MapData} data
 * @param {boolean} useClusterColors False while the rows are colored by something else.
 */
export function drawCenters({ surface, camera, theme }, { centers, colors, neutralColor }, useClusterColors) {
  const radius = centers.length <= MAX_LARGE_CENTER_MARKERS ? 11 : 8;
  centers.forEach((center, cluster) => {
    if (!center) return;
    const [x, y] = camera.toPixel(center);
    drawCenterMarker(surface, x, y, cluster, useClusterColors ? colors[cluster] : neutralColor, theme, radius);
  });
}
