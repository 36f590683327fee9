// The data that twk/figures/viewer_data.py sends.

/**
 * @typedef {object} Dataset
 * @property {string} name
 * @property {string} title
 * @property {string} summary
 * @property {{name: string, title: string}[]} views
 * @property {number} spinCount The number of precomputed starts besides the usual one.
 */

/**
 * @typedef {object} Catalog
 * @property {Dataset[]} datasets
 * @property {string} [title]
 * @property {string} [notice]
 * @property {boolean} [usesAddress] Whether the view is kept in the address, so that a link restores it.
 * @property {string} [channel] Identifies the messages that report a selection to the parent window.
 */

/** @typedef {{kind: "player" | "tuner" | "map", data: any}} View */

/** @typedef {{step?: number, values?: Record<string, number>, viewport?: import("../map/types.js").Viewport}} ViewState */

/** @typedef {{dataset: string, view: string, spin: number}} Route */

export {};
