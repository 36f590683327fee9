// The types of twk/figures/tuner_data.py.

/** @import { MapData } from "../map/types.js" */
/** @import { EncodedScene, Scene, Step } from "../player/types.js" */

/**
 * @typedef {Record<string, number>} Settings By parameter name.
 *
 * @typedef {object} Slider
 * @property {string} name
 * @property {string} label
 * @property {string} help
 * @property {number[]} values In ascending order.
 * @property {number} value
 * @property {number} default
 * @property {string} defaultLabel
 *
 * @typedef {object} Levels The cumulative distribution of cell densities or row tolerances.
 * @property {string} measure
 * @property {string} unit
 * @property {number[]} values In descending order.
 * @property {number[]} unitCounts The number of units with at least each value.
 * @property {number[]} rowCounts The number of rows in those units.
 * @property {string[]} thresholdNames The parameters that split the values, the higher one first.
 *
 * @typedef {object} Doubt The effect of `min_confidence`. The first five arrays have an entry for each threshold.
 * @property {ArrayLike<number> & Iterable<number>} thresholds
 * @property {ArrayLike<number>} coreFractions
 * @property {ArrayLike<number>} expectedErrors
 * @property {ArrayLike<number> | null} actualErrors
 * @property {ArrayLike<number>} ambiguousCounts The number of leading `sampleIndices` that are ambiguous.
 * @property {Int32Array} sampleIndices In ascending order of confidence.
 * @property {Int16Array} labels
 * @property {Int16Array} secondLabels
 *
 * @typedef {object} Variant One clustering.
 * @property {Settings} settings
 * @property {Scene} scene
 * @property {Step} step
 * @property {number[] | null} coreCounts The number of core cells, and of their rows.
 * @property {Doubt | null} doubt
 * @property {Float32Array[]} sampleCoordinates
 *
 * @typedef {{baseKey: string, scene: EncodedScene} & Record<string, any>} EncodedVariants
 *   Those with the same `baseKey` differ only in their settings.
 *
 * @typedef {object} TunerData
 * @property {MapData} map
 * @property {Slider[]} sliders
 * @property {Levels | null} levels
 * @property {EncodedVariants} variants The clustering at the sliders' values.
 * @property {EncodedVariants} [precomputed]
 * @property {number} [answeredRequestId] The last request that this data reflects.
 */

export {};
