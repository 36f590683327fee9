// The tooltip of a cell or a row: why it has its region and its cluster in one step.

/** @import { Roulette, Scene, UnitStep, Votes } from "./types.js" */
import { formatCount, formatNumber } from "../map/format.js";
import { CORE, OUTLIER } from "../map/regions.js";
import { UNASSIGNED, formatInteger, getFormerCluster, hasCenters, isIteration, listCellClusters } from "./scene.js";

/**
 * @param {Scene} scene
 * @param {number} cluster
 */
const getClusterName = (scene, cluster) => scene.names[cluster] || `cluster ${cluster}`;

/**
 * Format a unit's probability. The selected unit has the text of the step's sentence.
 * @param {Roulette} roulette
 * @param {number} index
 */
export function formatProbability({ probabilities, selectedIndex, selectedText }, index) {
  const probability = probabilities[index];
  return probability === probabilities[selectedIndex] ? selectedText : `${formatNumber(100 * probability, 2)}%`;
}

/** @typedef {(scene: Scene, step: UnitStep, index: number) => string[]} Explainer */

/** @type {Explainer} */
function explainRegion(scene, { regions, labels, density, set, votes }, index) {
  const count = set.counts?.[index];
  if (!regions) return count && !labels ? ["That number is its density."] : [];
  if (votes || !scene.isThreeWay) return [];
  const isCore = regions[index] === CORE;
  if (regions[index] === OUTLIER) return ["Outlier: it lies too far from every core to belong."];
  if (!count || !density) {
    return [isCore ? "Core: it clearly belongs to one cluster." : "Edge: its cluster is in doubt."];
  }
  const [rows, threshold] = [formatCount(count, "row"), formatInteger(density)];
  if (isCore)
    return [`Core: it holds ${rows}${count >= density ? `, which meets the threshold of ${threshold}` : ""}.`];
  if (count < density) return [`Edge: it holds ${rows}, below the threshold of ${threshold}.`];
  return [`Edge: it holds ${rows}, but lies where its cluster thins out.`];
}

/**
 * @param {UnitStep} step
 * @param {Roulette} roulette
 * @param {number} index
 */
function explainProbability({ regions, set, previous }, roulette, index) {
  const slice = `${formatProbability(roulette, index)} of the wheel`;
  if (index === roulette.selectedIndex) {
    return `It won ${roulette.spin === null ? "with the widest slice" : "the spin"}: ${slice}.`;
  }
  if (roulette.probabilities[index] > 0) return `Its slice is ${slice}.`;
  if ((regions?.[index] ?? CORE) !== CORE) return `No slice: only core ${set.kind}s can become centres.`;
  if (roulette.hasExclusion && hasCenters(previous)) return "No slice: it lies within R of a chosen centre.";
  return "No slice: it has no chance in this draw.";
}

/**
 * @param {Scene} scene
 * @param {Votes} votes
 * @param {number} index
 */
function explainVotes(scene, { tolerances, beta, alpha, metrics, choices }, index) {
  const subject = `its tolerance, ${formatNumber(tolerances[index], 2)},`;
  if (tolerances[index] >= alpha) {
    return [`Accepted: ${subject} is at least alpha (${alpha}), so one centre is clearly nearest.`];
  }
  if (tolerances[index] > beta) return [`Uncertain: ${subject} lies between beta (${beta}) and alpha (${alpha}).`];
  const ballots = metrics.map((metric, metricIndex) => {
    const choice = choices[index * metrics.length + metricIndex];
    const vote = choice === UNASSIGNED ? "abstains" : `votes for ${getClusterName(scene, choice)}`;
    return `${metric[0].toUpperCase()}${metric.slice(1)} ${vote}.`;
  });
  return [`Too close to call: ${subject} is at most beta (${beta}), so the metrics vote.`, ...ballots];
}

/** @type {Explainer} */
function explainUnassigned(_, { links, regions }, index) {
  if ((regions?.[index] ?? CORE) !== CORE) return ["It waits until the core is clustered, and moves no centre."];
  if (!links) return [];
  const linkCount = [...links.sources, ...links.targets].filter((endpoint) => endpoint === index).length;
  return [linkCount ? `Linked to ${formatCount(linkCount, "dense neighbour")} so far.` : "No link has reached it yet."];
}

/** @type {Explainer} */
function explainCluster(scene, step, index) {
  const { labels, links, set } = step;
  const cellClusters = listCellClusters(step, index);
  if (cellClusters.length) {
    const lines = cellClusters.map(
      ({ cluster, count }) => `${formatCount(count, "row")} in ${getClusterName(scene, cluster)}`,
    );
    return ["A border may cross it, so its rows are decided one by one:", ...lines];
  }
  const label = labels?.[index] ?? UNASSIGNED;
  if (label === UNASSIGNED) return explainUnassigned(scene, step, index);
  const name = getClusterName(scene, label);
  const isCore = (step.regions?.[index] ?? CORE) === CORE;
  if (links?.isCut?.some((isCut, link) => isCut && [links.sources[link], links.targets[link]].includes(index))) {
    return [`In ${name}, at the end of a link that was cut.`];
  }
  if (!isCore && labels?.[links?.targets[links.sources.indexOf(index)] ?? -1] === label) {
    return [`In ${name}, as is the nearest core ${set.kind}, at the end of its line.`];
  }
  if (links && isCore && step.stage !== "Edge") return [`In ${name}, with the ${set.kind}s that it is linked to.`];
  if (!isIteration(step) || step.votes || !isCore) return [`In ${name}.`];
  const formerCluster = getFormerCluster(step, index);
  if (formerCluster === UNASSIGNED) return [`In ${name}, whose centre is nearest.`];
  return [`It has just left ${getClusterName(scene, formerCluster)}: the centre of ${name} is nearer now.`];
}

/**
 * @param {Scene} scene
 * @param {UnitStep} step
 * @param {number} index
 */
export function explainUnit(scene, step, index) {
  const { set, roulette, votes } = step;
  const title = set.counts
    ? `Cell of ${formatCount(set.counts[index], "row")}`
    : `Row ${formatInteger(set.rowNumbers?.[index] ?? 0)}`;
  const lines = [
    ...explainRegion(scene, step, index),
    ...(roulette ? [explainProbability(step, roulette, index)] : explainCluster(scene, step, index)),
    ...(votes ? explainVotes(scene, votes, index) : []),
  ];
  return { title, lines };
}
