// The sentence that states the size of the core at the sliders' values.

/** @import { Levels, Settings, Variant } from "./types.js" */
import { formatInteger } from "../player/scene.js";
import { findThresholdIndex } from "./variants.js";

/**
 * Format a whole percentage, which is 0% or 100% only if it is exact.
 * @param {number} fraction
 */
export function formatShare(fraction) {
  if (fraction > 0 && fraction < 0.01) return "under 1%";
  return fraction > 0.99 && fraction < 1 ? "over 99%" : `${Math.round(100 * fraction)}%`;
}

/** @param {number} fraction */
function formatError(fraction) {
  if (fraction > 0 && fraction < 0.001) return "under 0.1%";
  return `${(100 * fraction).toFixed(1)}%`;
}

/**
 * Count the units, and their rows, whose level passes a test that the highest levels pass.
 * @param {Levels} levels
 * @param {(level: number) => boolean} test
 */
export function countPassing({ values, unitCounts, rowCounts }, test) {
  const index = values.findLastIndex(test);
  return [unitCounts[index] ?? 0, rowCounts[index] ?? 0];
}

/**
 * Return the emphasized start of the summary, and the rest.
 * @param {Levels} levels
 * @param {Settings} values
 * @param {Pick<Variant, "coreCounts" | "doubt" | "sampleCoordinates">} [variant] The clustering at `values`, if known.
 */
export function formatSummary(levels, values, variant) {
  const [upper, lower] = levels.thresholdNames.map((name) => values[name]);
  const [totalUnits, totalRows] = countPassing(levels, () => true);
  const [coreUnits, coreRows] = variant?.coreCounts ?? countPassing(levels, (level) => level >= upper);
  if (lower !== undefined) {
    const [unvotedUnits] = countPassing(levels, (level) => level > lower);
    const [uncertain, voted] = [unvotedUnits - coreUnits, totalUnits - unvotedUnits].map((count) =>
      formatShare(count / totalUnits),
    );
    return [
      `Core: ${formatShare(coreUnits / totalUnits)} of the ${levels.unit}s`,
      `; ${uncertain} are uncertain and ${voted} go to a vote.`,
    ];
  }
  const cells = `${formatShare(coreUnits / totalUnits)} of the cells (${formatInteger(coreUnits)} of ${formatInteger(totalUnits)})`;
  const denseShare = formatShare(coreRows / totalRows);
  if (!variant?.doubt) {
    const bound = values.min_confidence ? "at most " : "";
    return [`Core: ${bound}${denseShare} of the rows`, `, in ${cells}.`];
  }
  const { doubt, sampleCoordinates } = variant;
  const index = findThresholdIndex(doubt, values.min_confidence);
  const [coreFraction, expected, actual] = [doubt.coreFractions, doubt.expectedErrors, doubt.actualErrors].map(
    (series) => series?.[index] ?? NaN,
  );
  const qualifier = sampleCoordinates[0].length < totalRows && doubt.ambiguousCounts[index] ? "about " : "";
  const actualClause = Number.isNaN(actual) ? "" : `, actual ${formatError(actual)}`;
  const errorClause = Number.isNaN(expected) ? "" : `, with expected error ${formatError(expected)}${actualClause}`;
  const share = formatShare(coreFraction).replace(/^\d/, `${qualifier}$&`);
  return [`Core: ${share} of the rows`, `${errorClause}. Dense: ${cells}, with ${denseShare} of the rows.`];
}
