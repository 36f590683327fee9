// The small chart beside the map. Each function draws one kind and returns its caption.

/** @import { Theme } from "../map/types.js" */
/** @import { Scene, Step } from "./types.js" */
import { createElement } from "../map/dom.js";
import { formatCount, formatNumber, formatPercent } from "../map/format.js";
import { SvgSurface } from "../map/surface.js";
import { findMaximum, formatInteger, hasCenters, isIteration, sumValues } from "./scene.js";
import { drawSector } from "./unit_marks.js";

const WIDTH = 250;
const HEIGHT = 150;
const PLOT_AREA = { left: 6, top: 16, width: 238, height: 112 };
const MAX_DENSITY_BARS = 119;
const MAX_CANDIDATES = 5;
/** The smallest selected slice that is visible, as a fraction of the wheel. */
const MIN_SELECTED_FRACTION = 0.006;
const DIGIT_WIDTH = 6.5;

const toX = (/** @type {number} */ fraction) => PLOT_AREA.left + fraction * PLOT_AREA.width;
const toY = (/** @type {number} */ fraction) => PLOT_AREA.top + (1 - fraction) * PLOT_AREA.height;

/** @typedef {(surface: SvgSurface, theme: Theme, scene: Scene, step: Step) => string | undefined} Inset */

/** @type {(surface: SvgSurface, theme: Theme, startLabel: string, endLabel: string) => void} */
function drawBaseline(surface, { ink }, startLabel, endLabel) {
  surface.drawLine([toX(0), toY(0), toX(1), toY(0)], { stroke: ink, alpha: 0.4 });
  surface.drawText(startLabel, toX(0), toY(0) + 12, { fill: ink, alpha: 0.75, anchor: "start" });
  surface.drawText(endLabel, toX(1), toY(0) + 12, { fill: ink, alpha: 0.75, anchor: "end" });
}

/** @type {Inset} */
function drawWheel(surface, theme, scene, { roulette, set, centers = [], previous }) {
  if (!roulette) return undefined;
  const { boundaryDegrees, selectedRange, selectedText, spin, sliceCount } = roulette;
  const [x, y, radius] = [WIDTH / 2, HEIGHT / 2, HEIGHT / 2 - 7];
  boundaryDegrees.forEach((end, index) => {
    const style = { fill: scene.undecidedColor, alpha: index % 2 ? 0.3 : 0.55 };
    drawSector(surface, [x, y], radius, [(boundaryDegrees[index - 1] ?? 0) / 360, end / 360], style);
  });
  const [start, end] = selectedRange;
  const cluster = centers.findIndex((center, index) => center && !previous?.centers?.[index]);
  const range = [start, Math.max(end, start + MIN_SELECTED_FRACTION)];
  drawSector(surface, [x, y], radius + 6, range, { fill: scene.colors[cluster] ?? theme.ink });
  surface.drawLine([x - 3, y, x, y - radius * 0.72, x + 3, y], { fill: theme.ink });
  const needle = /** @type {SVGElement} */ (surface.node.lastElementChild);
  Object.assign(needle.style, { transformOrigin: `${x}px ${y}px`, rotate: `${spin ?? (start + end) / 2}turn` });
  needle.classList.toggle("twk-spinning", spin !== null);
  surface.drawEllipse(x, y, 5, 5, { fill: theme.ink });
  const purpose = hasCenters(previous)
    ? "picks the next centre, and favours places far from the others"
    : "picks a centre";
  return (
    `The roulette wheel ${purpose}. It has ${formatCount(sliceCount, "slice")}, one for each eligible ${set?.kind}; ` +
    `the winner has ${selectedText}.`
  );
}

/** @type {Inset} */
function drawCandidates(surface, theme, scene, { contest }) {
  if (!contest) return undefined;
  const entries = contest.scores.slice(0, MAX_CANDIDATES);
  const maxScore = findMaximum(entries.map(([, score]) => Math.abs(score))) || 1;
  const rowHeight = HEIGHT / entries.length;
  entries.forEach(([name, score], index) => {
    const y = 10 + index * rowHeight;
    surface.drawText(name, toX(0), y, { fill: theme.ink, anchor: "start" });
    surface.drawText(formatNumber(score, 3), toX(1), y, { fill: theme.ink, anchor: "end" });
    const width = Math.max(2, (PLOT_AREA.width * Math.abs(score)) / maxScore);
    const fill = index ? scene.neutralColor : theme.accent;
    surface.drawRect(toX(0), y + 10, width, Math.min(30, rowHeight - 22), { fill });
  });
  return contest.measure;
}

/** @param {Step} step */
const hasObjective = (step) => isIteration(step) && Number.isFinite(step.objective);

/** @type {Inset} */
function drawObjective(surface, theme, scene, step) {
  if (!hasObjective(step)) return undefined;
  const steps = scene.steps.filter(hasObjective);
  const values = steps.map(({ objective }) => objective ?? 0);
  const [minimum, maximum] = [Math.min(...values), Math.max(...values)];
  const points = values.map((value, index) => [
    toX(values.length > 1 ? index / (values.length - 1) : 0.5),
    toY(maximum > minimum ? 0.06 + (0.88 * (value - minimum)) / (maximum - minimum) : 0.5),
  ]);
  const current = steps.findIndex(({ index }) => index === step.index);
  surface.drawLine(points.flat(), { stroke: theme.ink, alpha: 0.2, width: 2 });
  surface.drawLine(points.slice(0, current + 1).flat(), { stroke: theme.accent, width: 2.5 });
  surface.drawEllipse(points[current][0], points[current][1], 4.5, 4.5, { fill: theme.accent });
  const value = values[current];
  const decrease = values[0] > value ? `, down ${formatPercent(1 - value / values[0])}` : "";
  surface.drawText(`${formatObjective(value)}${decrease}`, toX(1), 7, { fill: theme.ink, anchor: "end", size: 13 });
  drawBaseline(surface, theme, "first iteration", "last");
  return `The objective: how far ${step.set?.kind}s lie from their centres, in total. Less is tighter.`;
}

/**
 * Format an objective with the digits that a step's sentence has.
 * @param {number} value
 */
export function formatObjective(value) {
  if (value >= 1e9 || (value > 0 && value < 1e-4)) return value.toExponential(3);
  return value >= 1e3 ? formatInteger(Math.round(value)) : formatNumber(value);
}

/** @type {Inset} */
function drawClusterSizes(surface, theme, scene, { clusterCounts }) {
  if (!clusterCounts) return undefined;
  const maxSize = findMaximum(clusterCounts.map(sumValues));
  const width = PLOT_AREA.width / Math.max(clusterCounts.length, 3);
  clusterCounts.forEach((counts, cluster) => {
    const fill = scene.colors[cluster];
    const middle = WIDTH / 2 + (cluster + 0.5 - clusterCounts.length / 2) * width;
    let top = toY(0);
    [{ fill }, { fill, alpha: 0.35 }, { fill: scene.neutralColor }].forEach((style, region) => {
      const height = (counts[region] / maxSize) * PLOT_AREA.height;
      top -= height;
      if (height) surface.drawRect(middle - 0.4 * width, top, 0.8 * width, height, style);
    });
    const size = formatInteger(sumValues(counts));
    if (width > DIGIT_WIDTH * size.length) surface.drawText(size, middle, top - 8, { fill: theme.ink });
    if (width > 2 * DIGIT_WIDTH)
      surface.drawText(String(cluster), middle, toY(0) + 12, { fill: theme.ink, alpha: 0.75 });
  });
  const sizes = clusterCounts.map((counts) => formatInteger(sumValues(counts)));
  Object.assign(surface.node, { role: "img", ariaLabel: `Cluster sizes: ${sizes.join("; ")}` });
  const title = surface.node.appendChild(document.createElementNS(surface.node.namespaceURI, "title"));
  title.textContent = sizes.map((size, cluster) => `Cluster ${cluster}: ${size}`).join("\n");
  return `Rows in each cluster${scene.isThreeWay ? ": core is solid, edge faded, and outliers grey" : ""}.`;
}

/** @type {Inset} */
function drawDensities(surface, theme, scene, { set, regions, density = 0 }) {
  if (!set?.counts) return undefined;
  const counts = set.counts.toSorted().reverse();
  const threshold = regions ? density : 0;
  const barCount = Math.min(counts.length, MAX_DENSITY_BARS);
  const toHeight = (/** @type {number} */ count) => Math.sqrt(count / Math.max(counts[0], threshold));
  for (let bar = 0; bar < barCount; bar++) {
    const count = counts[Math.floor((bar * counts.length) / barCount)];
    const style = count < threshold ? { fill: scene.neutralColor, alpha: 0.5 } : { fill: scene.undecidedColor };
    const height = toHeight(count);
    surface.drawRect(toX(bar / barCount), toY(height), PLOT_AREA.width / barCount, height * PLOT_AREA.height, style);
  }
  surface.drawText(formatCount(counts[0], "row"), toX(0), 7, { fill: theme.ink, anchor: "start" });
  if (threshold) {
    const y = toY(toHeight(threshold));
    surface.drawLine([toX(0), y, toX(1), y], { stroke: theme.ink, width: 1.5, dash: [4, 3] });
    surface.drawText(`threshold ${formatInteger(threshold)}`, toX(1), y - 9, { fill: theme.ink, anchor: "end" });
  }
  drawBaseline(surface, theme, "densest cell", "sparsest");
  return "Cells in order of density, on a square-root scale.";
}

/**
 * Create the first inset that applies to `step`, if any does.
 * @param {Theme} theme
 * @param {Scene} scene
 * @param {Step} step
 */
export function createInset(theme, scene, step) {
  const surface = new SvgSurface(WIDTH, HEIGHT, theme.font);
  for (const drawInset of [drawWheel, drawCandidates, drawObjective, drawClusterSizes, drawDensities]) {
    const caption = drawInset(surface, theme, scene, step);
    if (caption === undefined) continue;
    return createElement("figure", "twk-inset", surface.node, createElement("figcaption", "", caption));
  }
  return null;
}
