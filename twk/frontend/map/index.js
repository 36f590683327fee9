// The map's public interface.

export { Camera } from "./camera.js";
export { createElement, loadImage } from "./dom.js";
export { drawFigure, purgeFigure } from "./figure.js";
export { formatCount, formatNumber, formatPercent } from "./format.js";
export { linkMaps } from "./link.js";
export { drawCenterMarker, drawCross, drawRowMarker } from "./marks.js";
export { unpackArrays } from "./packing.js";
export { getAxisGeometry } from "./plotly_adapter.js";
export { CORE, EDGE, OUTLIER, REGION_NAMES } from "./regions.js";
export { RowMap } from "./row_map.js";
export { CanvasSurface, SvgSurface } from "./surface.js";
export { readTheme } from "./theme.js";
