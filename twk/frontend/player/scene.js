// Decoding of scenes, and queries on their steps.

/** @import { EncodedScene, Scene, Step, UnitStep } from "./types.js" */
import { loadImage } from "../map/dom.js";
import { unpackArrays } from "../map/packing.js";
import { CORE } from "../map/regions.js";

export const UNASSIGNED = -1;

/** @param {Step} step */
function defersDecisions({ votes, stage, regions, regionCounts }) {
  const hasNonCoreRows = regions?.some((region) => region !== CORE) || regionCounts?.slice(1).some(Boolean);
  return Boolean(votes || stage === "Threshold" || hasNonCoreRows);
}

/**
 * @param {EncodedScene} encoded
 * @returns {Promise<Scene>}
 */
export async function decodeScene({ arrays, ...fields }) {
  const { sets, ...scene } = await unpackArrays(fields, arrays);
  /** @type {(Step & {setIndex: number})[]} */
  const steps = scene.steps;
  const images = new Map();
  for (const [index, step] of steps.entries()) {
    const previous = steps[index - 1];
    Object.assign(step, { index, previous, set: sets[step.setIndex], density: step.density ?? previous?.density });
    const bands = step.votes?.bands;
    if (bands && !images.has(bands)) images.set(bands, await loadImage(bands));
  }
  return { ...scene, images, isThreeWay: steps.some(defersDecisions) };
}

/** @param {Step} step */
export const isIteration = (step) => step.stage === "Iterations";

/** @param {Step | undefined} step */
export const hasCenters = (step) => Boolean(step?.centers?.some(Boolean));

/**
 * Return whether the step's own units are drawn. Otherwise the map's rows are the subject.
 * @param {Step} step
 * @returns {step is UnitStep}
 */
export function drawsUnits(step) {
  return Boolean(step.set && (step.set.kind === "cell" || step.labels || step.roulette));
}

/**
 * Return the cluster that a unit left in this step, or `UNASSIGNED`.
 * @param {Step} step
 * @param {number} index
 */
export function getFormerCluster({ previous, set, labels }, index) {
  const former = previous?.set === set ? (previous?.labels?.[index] ?? UNASSIGNED) : UNASSIGNED;
  return labels && labels[index] >= 0 && former !== labels[index] ? former : UNASSIGNED;
}

/**
 * List the row count of each cluster in a cell that is decided row by row, largest first. Other cells have none.
 * @param {Step} step
 * @param {number} index
 */
export function listCellClusters({ cellRows }, index) {
  const clusters = [];
  if (!cellRows) return [];
  for (let entry = cellRows.offsets[index]; entry < cellRows.offsets[index + 1]; entry++) {
    clusters.push({ cluster: cellRows.labels[entry], count: cellRows.counts[entry] });
  }
  return clusters;
}

/** @param {Iterable<number>} values Not negative. */
export function findMaximum(values) {
  let maximum = 0;
  for (const value of values) if (value > maximum) maximum = value;
  return maximum;
}

/** @param {number[]} values */
export const sumValues = (values) => values.reduce((total, value) => total + value, 0);

/** @param {number} value */
export const formatInteger = (value) => value.toLocaleString("en");
