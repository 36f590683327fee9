// Clusterings at other settings, and their approximation where none has been computed.

/** @import { MarkedRows, Step } from "../player/types.js" */
/** @import { Doubt, EncodedVariants, Settings, Variant } from "./types.js" */
import { unpackArrays } from "../map/packing.js";
import { CORE, EDGE } from "../map/regions.js";
import { decodeScene } from "../player/scene.js";

/**
 * @param {EncodedVariants} encoded
 * @returns {Promise<Variant[]>}
 */
export async function decodeVariants({ scene: encodedScene, items, sampleCoordinates, arrays }) {
  const scene = await decodeScene(encodedScene);
  const decoded = await unpackArrays({ items, sampleCoordinates }, arrays);
  return scene.steps.map((step, index) => ({
    ...decoded.items[index],
    scene,
    step: { ...step, previous: undefined },
    sampleCoordinates: decoded.sampleCoordinates,
  }));
}

/**
 * Find the variant whose settings all equal those in `values`.
 * @param {Variant[]} variants
 * @param {Settings} values
 */
export function findVariant(variants, values) {
  return variants.find(({ settings }) => Object.entries(settings).every(([name, value]) => values[name] === value));
}

/**
 * Return `step` with the regions that other thresholds would give, and its clusters unchanged.
 * @param {Step} step
 * @param {Settings} thresholds
 * @returns {Step}
 */
export function previewThresholds(step, { density, alpha, beta }) {
  const { set, votes } = step;
  if (set?.counts && density !== undefined) {
    const regions = Int8Array.from(set.counts, (count, index) =>
      count >= density ? CORE : Math.max(step.regions?.[index] ?? EDGE, EDGE),
    );
    return { ...step, density, regions };
  }
  if (!votes) return step;
  const regions = Int8Array.from(votes.tolerances, (tolerance) => (tolerance >= alpha ? CORE : EDGE));
  return { ...step, votes: { ...votes, alpha, beta, bands: null }, regions };
}

/**
 * Return the index of the highest threshold that is at most `minConfidence`.
 * @param {Doubt} doubt
 * @param {number} minConfidence
 */
export function findThresholdIndex({ thresholds }, minConfidence) {
  return Array.from(thresholds).findLastIndex((threshold) => threshold <= minConfidence);
}

/**
 * Select the sampled rows whose confidence is below `minConfidence`.
 * @param {Doubt} doubt
 * @param {Float32Array[]} sampleCoordinates
 * @param {number} minConfidence
 * @returns {MarkedRows}
 */
export function selectAmbiguousRows(doubt, sampleCoordinates, minConfidence) {
  const total = doubt.ambiguousCounts[findThresholdIndex(doubt, minConfidence)];
  const indices = doubt.sampleIndices.subarray(0, total);
  return {
    kind: "ambiguous",
    total,
    coordinates: sampleCoordinates.map((values) => Float32Array.from(indices, (index) => values[index])),
    labels: doubt.labels.subarray(0, total),
    secondLabels: doubt.secondLabels.subarray(0, total),
  };
}
