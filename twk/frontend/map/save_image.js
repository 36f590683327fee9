// The mode bar buttons that save a chart as PNG or SVG.

/* global Plotly */
import { loadImage } from "./dom.js";
import { readTheme } from "./theme.js";

const PNG_SCALE = 2;

/** @type {WeakMap<Element, () => string>} For each plot, a function that returns SVG to insert below its axes. */
export const svgUnderlays = new WeakMap();

/** @param {HTMLElement} plot */
async function renderSvg(plot) {
  const url = await Plotly.toImage(plot, { format: "svg", width: plot.clientWidth, height: plot.clientHeight });
  const svg = decodeURIComponent(url.slice(url.indexOf(",") + 1));
  const background = `<rect width="100%" height="100%" fill="${readTheme(plot).paper}"/>`;
  return svg.replace(/<svg[^>]*>/, (tag) => tag + background + (svgUnderlays.get(plot)?.() ?? ""));
}

/**
 * @param {HTMLElement} plot
 * @param {string} format "png" or "svg".
 */
async function saveImage(plot, format) {
  let href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(await renderSvg(plot))}`;
  if (format === "png") {
    const image = await loadImage(href);
    const canvas = document.createElement("canvas");
    canvas.width = PNG_SCALE * image.width;
    canvas.height = PNG_SCALE * image.height;
    canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
    href = canvas.toDataURL();
  }
  Object.assign(document.createElement("a"), { href, download: `twk-chart.${format}` }).click();
}

export function createSaveButtons() {
  return Object.entries({ png: Plotly.Icons.camera, svg: Plotly.Icons.disk }).map(([format, icon]) => ({
    name: `Save as ${format.toUpperCase()}`,
    icon,
    click: (/** @type {HTMLElement} */ plot) => saveImage(plot, format),
  }));
}
