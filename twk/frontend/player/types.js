// The types of twk/figures/scene.py, after `decodeScene`. A unit is a grid cell or a row.

/** @import { MapData } from "../map/types.js" */

/**
 * @typedef {object} UnitSet The units that are drawn for one or more steps.
 * @property {"cell" | "row"} kind
 * @property {number} length
 * @property {number} total The number of units that `ids` indexes.
 * @property {Int32Array} ids
 * @property {Float32Array[]} coordinates One array for each axis, in frame coordinates.
 * @property {Int32Array} [rowNumbers]
 * @property {Int32Array} [counts] The number of rows in each cell.
 * @property {Float32Array[]} [corners] The lower corner of each cell, if cells are drawn as boxes.
 * @property {number[]} [size] The size of a box.
 *
 * @typedef {object} Roulette
 * @property {Float32Array} probabilities
 * @property {number} selectedIndex
 * @property {string} selectedText The selected unit's probability, as the step's sentence writes it.
 * @property {number[]} selectedRange The selected slice, as fractions of a full rotation.
 * @property {number} sliceCount
 * @property {Int16Array} boundaryDegrees
 * @property {number | null} spin Null if the most probable unit was selected.
 * @property {boolean} hasExclusion
 * @property {number[] | null} exclusionRadii In frame coordinates. Null in a projection.
 *
 * @typedef {object} Votes
 * @property {number} beta
 * @property {number} alpha
 * @property {string[]} metrics
 * @property {Float32Array} tolerances
 * @property {Int16Array} choices One cluster for each unit and metric.
 * @property {string | null} bands A PNG data URL that covers the frame.
 *
 * @typedef {{sources: Uint16Array, targets: Uint16Array, isCut: Int8Array | null}} Links
 *
 * @typedef {{offsets: Int32Array, labels: Int16Array, counts: Int32Array}} CellRows The entries from `offsets[i]` to
 *   `offsets[i + 1]` count the rows of cell i by cluster, largest first. Only cells decided row by row have entries.
 *
 * @typedef {object} MarkedRows
 * @property {"ambiguous" | "highlighted"} kind
 * @property {number} total
 * @property {Float32Array[]} coordinates
 * @property {Int16Array} labels
 * @property {Int16Array} [secondLabels]
 *
 * @typedef {object} Step
 * @property {number} index
 * @property {Step} [previous]
 * @property {string} stage
 * @property {string} note
 * @property {UnitSet} [set] Absent if every row has its final label, so that the map draws the rows.
 * @property {Int16Array} [labels]
 * @property {Int8Array} [regions]
 * @property {number} [objective]
 * @property {number} [density]
 * @property {(number[] | null)[]} [centers]
 * @property {Record<number, string>} [centerOrdinals]
 * @property {number[]} [regionCounts] Rows in each region.
 * @property {number[][]} [clusterCounts] Rows in each region of each cluster.
 * @property {{scores: [string, number][], measure: string}} [contest]
 * @property {Roulette} [roulette]
 * @property {Links} [links]
 * @property {Votes} [votes]
 * @property {CellRows} [cellRows]
 * @property {MarkedRows} [markedRows]
 *
 * @typedef {Step & {set: UnitSet}} UnitStep
 *
 * @typedef {object} Scene
 * @property {string} key
 * @property {string} title
 * @property {number} rowCount
 * @property {string[]} colors
 * @property {string} neutralColor
 * @property {string} undecidedColor
 * @property {string[]} names
 * @property {string[]} stages Every possible stage, in order.
 * @property {Step[]} steps
 * @property {boolean} isThreeWay
 * @property {Map<string, HTMLImageElement>} images By URL.
 *
 * @typedef {{key: string} & Record<string, any>} EncodedScene
 * @typedef {{scene: EncodedScene, map: MapData}} PanelData
 * @typedef {Record<string, {label: string, help: string}>} StartActions
 * @typedef {"page" | "arrows" | "focus"} KeyScope Which keys work while the focus is outside the player.
 *
 * @typedef {object} PlayerData
 * @property {PanelData[]} panels
 * @property {string | number} [start] "first", "last" or a step number. It applies until the player has a position.
 * @property {"first" | "last"} [defaultStart] If set, each step is announced to the document as a "twk-step" event.
 * @property {string} [name] Players with the same name resume at the same position.
 * @property {KeyScope} [keyScope]
 * @property {StartActions} [actions]
 * @property {number} [responseCount] The number of requests that the host has answered.
 */

export {};
