// The column beside the map: a chart, a legend of this step's marks, and what a three-way decision is.

/** @import { Style, Theme } from "../map/types.js" */
/** @import { Scene, Step } from "./types.js" */
import { createElement } from "../map/dom.js";
import { formatCount } from "../map/format.js";
import { drawCenterMarker, drawCross } from "../map/marks.js";
import { CORE, EDGE, OUTLIER } from "../map/regions.js";
import { SvgSurface } from "../map/surface.js";
import { CUT_COLOR, showsReassignments } from "./annotations.js";
import { createInset } from "./insets.js";
import { UNASSIGNED, drawsUnits, hasCenters, isIteration } from "./scene.js";
import { drawSector } from "./unit_marks.js";

/** @typedef {(surface: SvgSurface) => void} LegendSymbol */

/** @type {(style: Style) => LegendSymbol} */
const createDisc = (style) => (surface) => surface.drawEllipse(10, 10, 5.5, 5.5, style);
/** @type {(style: Style) => LegendSymbol} */
const createSquare = (style) => (surface) => surface.drawRect(4, 4, 12, 12, style);
/** @type {(style: Style) => LegendSymbol} */
const createLine = (style) => (surface) => surface.drawLine([1, 15, 19, 5], { width: 2, ...style });

/** @type {(theme: Theme, drawSymbol: LegendSymbol, content: Node | string) => HTMLElement} */
function createItem(theme, drawSymbol, content) {
  const surface = new SvgSurface(20, 20, theme.font);
  drawSymbol(surface);
  return createElement("li", "", surface.node, content);
}

/** @type {(theme: Theme, scene: Scene, step: Step) => HTMLElement} */
function createLegend(theme, scene, step) {
  const { set, roulette, links, labels, regions, votes, cellRows, markedRows } = step;
  const { neutralColor, undecidedColor, colors } = scene;
  const createMark = set?.size ? createSquare : createDisc;
  const isUnclusteredCell = set?.counts && !labels && !roulette;
  const hasWaitingUnits = regions?.some((region, index) => region === EDGE && (labels?.[index] ?? UNASSIGNED) < 0);
  /** @type {LegendSymbol} */
  const drawPerRowCell = (surface) => {
    createMark({ fill: colors[0], alpha: 0.75 })(surface);
    surface.drawLine([6, 14, 14, 6], { stroke: theme.ink, width: 1.2 });
  };
  /** @type {LegendSymbol} */
  const drawAmbiguousRow = (surface) => {
    createDisc({ fill: colors[0] })(surface);
    drawSector(surface, [10, 10], 5.5, [0, 0.5], { fill: colors[1] });
  };
  const centerText = step.centerOrdinals ? "A centre, in the order drawn" : "A cluster's centre";
  /** @type {[unknown, LegendSymbol, string][]} The condition, symbol and text of each entry. */
  const entries = [
    [set && !drawsUnits(step), createDisc({ fill: neutralColor }), "A row of the table"],
    [set?.counts && !set.size, createDisc({ fill: neutralColor }), "A cell; larger holds more rows"],
    [isUnclusteredCell && !regions, createMark({ fill: undecidedColor }), "Stronger colour: a denser cell"],
    [isUnclusteredCell && regions, createMark({ fill: undecidedColor, alpha: 0.65 }), "Core cell"],
    [roulette, createMark({ fill: undecidedColor }), "Stronger colour: a wider slice"],
    [
      roulette?.hasExclusion && hasCenters(step.previous),
      createMark({ fill: neutralColor, alpha: 0.35 }),
      "No slice: within R of a centre. R keeps the centres apart",
    ],
    [roulette, createDisc({ stroke: theme.ink, width: 2 }), "The winner, a new centre"],
    [hasWaitingUnits, createMark({ stroke: neutralColor }), `Edge ${set?.kind}, waiting`],
    [cellRows?.counts.length, drawPerRowCell, "A cell decided row by row"],
    [markedRows?.secondLabels, drawAmbiguousRow, "An ambiguous row, in the colours of its two likeliest clusters"],
    [
      !roulette && hasCenters(step),
      (surface) => drawCenterMarker(surface, 10, 10, step.centerOrdinals ? 1 : 0, colors[0], theme, 8),
      centerText,
    ],
    [isIteration(step) && step.centers, createLine({ stroke: theme.ink }), "The way it came"],
    [showsReassignments(step), createMark({ stroke: theme.ink, width: 2 }), `A ${set?.kind} that changed cluster`],
    [
      links?.sources.length,
      createLine({ stroke: labels ? colors[0] : theme.ink }),
      step.stage === "Edge" ? "To the nearest core cell" : "A link",
    ],
    [links?.isCut?.some(Boolean), createLine({ stroke: CUT_COLOR, dash: [4, 2] }), "A link that was cut"],
    [votes?.bands, createSquare({ fill: neutralColor, alpha: 0.45 }), "Bands: vote (strong), uncertain (faint)"],
  ];
  scene.names.forEach((name, cluster) => {
    entries.push([labels || !set, createDisc({ fill: colors[cluster] }), `${cluster}: ${name}`]);
  });
  const items = entries.filter(([applies]) => applies).map(([, symbol, text]) => createItem(theme, symbol, text));
  return createElement("ul", "twk-key", ...items);
}

/**
 * Return the meaning of core and of edge, by the criteria that have been applied up to step `stepIndex`.
 * @param {Scene} scene
 * @param {number} stepIndex
 */
function describeRegions({ steps }, stepIndex) {
  if (!steps.some(({ stage }) => stage === "Threshold")) return ["Clearly in one cluster.", "In doubt; decided last."];
  const hasDoubt = steps.slice(0, stepIndex + 1).some(({ stage }) => stage === "Doubt");
  if (hasDoubt) return ["In a dense cell, and not in doubt.", "In a sparse cell, or in doubt."];
  return ["In a dense cell; decided first.", "In a sparse cell; decided last."];
}

/** @type {(theme: Theme, scene: Scene, step: Step) => [LegendSymbol, string, string, number?][]} */
function listDecisions({ ink }, scene, { regionCounts, clusterCounts, index }) {
  const [solid, hollow] = [{ fill: ink }, { stroke: ink, width: 1.5 }];
  if (scene.steps.some(({ votes }) => votes)) {
    return [
      [
        createDisc(solid),
        "Accept: core",
        "Its tolerance, the lead of its nearest centre over the next, is at least alpha.",
      ],
      [createDisc(hollow), "Uncertain: edge", "The lead is between beta and alpha."],
      [createSquare(hollow), "Reject: edge", "The lead is at most beta, so several metrics vote."],
    ];
  }
  const [coreText, edgeText] = describeRegions(scene, index);
  // Outliers are known only once every row has a cluster.
  const outlierCount = clusterCounts && regionCounts?.[OUTLIER];
  return [
    [createDisc(solid), "Accept: core", coreText, regionCounts?.[CORE]],
    [createDisc(hollow), "Wait: edge", edgeText, regionCounts?.[EDGE]],
    [(surface) => drawCross(surface, 10, 10, 5, hollow), "Reject: outlier", "Too far from every core.", outlierCount],
  ];
}

/** @type {(theme: Theme, scene: Scene, step: Step) => HTMLElement} */
function createLesson(theme, scene, step) {
  if (!scene.isThreeWay) {
    const text =
      "Here every row is simply in a cluster or out of it. A three-way decision may also wait for more evidence.";
    return createElement(
      "section",
      "twk-lesson",
      createElement("b", "", "A two-way decision"),
      createElement("p", "", text),
    );
  }
  const items = listDecisions(theme, scene, step).map(([symbol, name, text, count]) => {
    const countLabel = count !== undefined && createElement("span", "twk-count", formatCount(count, "row"));
    const content = createElement("div", "", countLabel, createElement("b", "", name), createElement("p", "", text));
    return createItem(theme, symbol, content);
  });
  const heading = createElement("b", "", "A three-way decision");
  return createElement("section", "twk-lesson", heading, createElement("ul", "", ...items));
}

/** @param {boolean} is3d */
function createHints(is3d) {
  const lines = [
    "Next, or the → key, takes one step. A number key jumps to its stage.",
    "Point at any row or cell to see why it is what it is.",
    is3d ? "Drag to turn the picture." : "Drag a box to zoom in, and double-click to zoom out.",
  ];
  return createElement("div", "twk-hints", ...lines.map((line) => createElement("p", "", line)));
}

/**
 * @param {Theme} theme
 * @param {Scene} scene
 * @param {Step} step
 * @param {boolean} is3d
 */
export function createGuideSections(theme, scene, step, is3d) {
  const hints = step.index === 0 ? createHints(is3d) : null;
  const sections = [
    createInset(theme, scene, step),
    createLegend(theme, scene, step),
    hints,
    createLesson(theme, scene, step),
  ];
  return sections.filter((section) => section !== null);
}
