// Draws any plotly figure in the page's theme. It is also a mountable module, whose data is `{figure}`.

/* global Plotly */
/** @import { Theme } from "./types.js" */
import { createElement } from "./dom.js";
import { getDrawnSize, setHomeRange } from "./plotly_adapter.js";
import { createSaveButtons } from "./save_image.js";
import { applyOpacity, readTheme } from "./theme.js";

// The placeholder colors of twk/figures/palette.py.
const INK_PLACEHOLDER = "#010203";
const PAPER_PLACEHOLDER = "#fdfeff";
const DEFAULT_TOOLS = ["zoom2d", "pan2d", "autoScale2d", "resetScale2d"];
const RESIZE_TOLERANCE_PIXELS = 2;

/** @type {ResizeObserver | undefined} */
let resizeObserver;

/** @param {ResizeObserverEntry[]} entries */
function resizePlots(entries) {
  for (const { target, contentRect } of entries) {
    const size = getDrawnSize(target);
    if (!size || !contentRect.width) continue;
    const change = Math.abs(size.width - contentRect.width) + Math.abs(size.height - contentRect.height);
    if (change > RESIZE_TOLERANCE_PIXELS) Plotly.Plots.resize(target);
  }
}

/** @param {Theme} theme */
function buildTemplate({ ink, paper, faint, font }) {
  const axis = { gridcolor: faint, linecolor: faint, zeroline: false, automargin: true, title: { standoff: 8 } };
  return {
    layout: {
      font: { color: ink, family: font, size: 13 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      margin: { l: 50, r: 12, t: 32, b: 44 },
      xaxis: axis,
      yaxis: axis,
      hovermode: "closest",
      hoverlabel: { bgcolor: paper, bordercolor: faint, font: { color: ink }, align: "left" },
      modebar: { bgcolor: "rgba(0,0,0,0)", color: applyOpacity(ink, 0.5), activecolor: ink },
    },
  };
}

/**
 * Draw or update a figure. The user's zoom persists until `layout.uirevision` changes.
 * @param {HTMLElement} plot
 * @param {{data: any[], layout: Record<string, any>}} figure
 * @param {{tools?: any[]}} [options] `tools` are the mode bar buttons before the save buttons.
 */
export async function drawFigure(plot, figure, { tools = DEFAULT_TOOLS } = {}) {
  const theme = readTheme(plot);
  const json = JSON.stringify(figure).replaceAll(INK_PLACEHOLDER, theme.ink).replaceAll(PAPER_PLACEHOLDER, theme.paper);
  const { data, layout } = JSON.parse(json);
  resizeObserver ??= new ResizeObserver(resizePlots);
  resizeObserver.observe(plot);
  await Plotly.react(
    plot,
    data,
    { uirevision: "constant", ...layout, template: buildTemplate(theme) },
    { displaylogo: false, showSendToCloud: false, showTips: false, modeBarButtons: [tools, createSaveButtons()] },
  );
  for (const [name, axis] of Object.entries(figure.layout)) {
    if (/^[xy]axis/.test(name) && axis.range) setHomeRange(plot, name, axis.range);
  }
}

/**
 * Draw a figure in `plot`, or in a new child of `root` if there is none yet, and return that element.
 * @param {HTMLElement} root A flex column.
 * @param {HTMLElement | undefined} plot
 * @param {Parameters<typeof drawFigure>[1]} figure
 */
export async function drawFigureIn(root, plot, figure) {
  plot ??= root.appendChild(createElement("div", "twk-figure"));
  await drawFigure(plot, figure);
  return plot;
}

/** @param {Element} plot */
export function purgeFigure(plot) {
  resizeObserver?.unobserve(plot);
  Plotly.purge(plot);
}

/** @param {{root: HTMLElement, data: any, state: {plot?: HTMLElement}}} context */
export async function render({ root, data, state }) {
  state.plot = await drawFigureIn(root, state.plot, data.figure);
}
