// The types that the map shares with its layers and with twk/figures/map_data.py.

/** @import { Camera } from "./camera.js" */

/**
 * @typedef {{ink: string, paper: string, accent: string, faint: string, font: string, isDark: boolean}} Theme
 *
 * @typedef {object} Style
 * @property {string} [fill]
 * @property {string} [stroke]
 * @property {number} [width]
 * @property {number} [alpha] The opacity of the fill, or of the stroke if there is no fill.
 * @property {number[]} [dash]
 *
 * @typedef {Style & {size?: number, anchor?: "start" | "middle" | "end"}} TextStyle
 * @typedef {{left: number, top: number, width: number, height: number}} Box
 *
 * @typedef {object} Surface
 * @property {(box: Box) => void} setClip
 * @property {(x: number, y: number, width: number, height: number, style: Style) => void} drawRect
 * @property {(x: number, y: number, radiusX: number, radiusY: number, style: Style) => void} drawEllipse
 * @property {(points: number[], style: Style) => void} drawLine `points` is x, y, x, y, ...
 * @property {(text: string, x: number, y: number, style: TextStyle) => void} drawText
 * @property {(image: HTMLImageElement | HTMLCanvasElement, x: number, y: number, width: number, height: number,
 *   alpha: number) => void} drawImage
 *
 * @typedef {{surface: Surface, camera: Camera, theme: Theme}} DrawContext
 * @typedef {{title: string, lines: string[], bounds: number[], isRound?: boolean}} Hit
 *
 * @typedef {object} Layer
 * @property {(context: DrawContext) => void} draw
 * @property {(pixel: number[], camera: Camera) => Hit | null} [hitTest]
 * @property {boolean} [isBelowRows]
 */

/**
 * @typedef {Box & {xRange: number[], yRange: number[]}} AxisGeometry The plot area in pixels, and its axis ranges.
 * @typedef {{low: number[], span: number[], isToScale: boolean}} Frame The first view, in plot coordinates.
 * @typedef {{azimuth: number, elevation: number}} Rotation In radians.
 * @typedef {{x: number[], y: number[], rotation?: Rotation}} Viewport In frame coordinates, from 0 to 1 across the frame.
 * @typedef {{positions: number[], values: number[], limits: number[]}} AxisScale
 *   Knots of the map from plot coordinates to column units, and the range of values that may have a tick.
 * @typedef {{title: string, scale: AxisScale | null, categories: [number, string][] | null}} Axis
 * @typedef {{name: string, direction: number[]}} Loading
 *
 * @typedef {object} Coloring
 * @property {string} key
 * @property {string[]} colors By color code. Code -1 has the neutral color.
 * @property {string[]} labels One for each color, or the labels along the ramp if `isContinuous`.
 * @property {boolean} isContinuous
 *
 * @typedef {object} Marks Rows that are drawn individually.
 * @property {Int32Array} rows
 * @property {Float32Array[]} coordinates One array for each axis, in frame coordinates.
 * @property {Int16Array} codes
 * @property {Int8Array} regions
 *
 * @typedef {object} Detail The rows in one viewport.
 * @property {Viewport} viewport
 * @property {Coloring} coloring
 * @property {Marks} marks
 * @property {string | null} raster A PNG data URL that covers `viewport`, if there are too many rows for marks.
 * @property {string} note
 *
 * @typedef {{row: number, title: string, cluster: number, position: number[], text?: string}} RowSummary
 *
 * @typedef {RowSummary & {status: string[], fields: string[][], omittedFieldCount: number}} RowRecord
 * @typedef {{heading: string, fractions: [string, number][]}} Attribution
 * @typedef {{record: RowRecord, attribution: Attribution | null, neighbors: RowSummary[]}} Inspection
 * @typedef {{matches: RowSummary[], matchCount: number}} SearchResult
 *
 * @typedef {object} RowSource
 * @property {(viewport: Viewport, size: number[], color: string) => Promise<Detail>} getDetail
 * @property {(position: number[], radii: number[]) => Promise<RowRecord | null>} findRecord
 * @property {(row: number) => Promise<RowRecord>} getRecord
 * @property {(row: number) => Promise<Inspection>} inspectRow
 * @property {(text: string) => Promise<SearchResult>} searchRows
 *
 * @typedef {object} MapData
 * @property {string} key Changes whenever anything else does.
 * @property {string} viewKey Changes whenever the positions do.
 * @property {Frame} frame
 * @property {number[][]} extent The minimum and maximum of each axis over all rows, in plot coordinates.
 * @property {Axis[]} axes
 * @property {Loading[]} loadings
 * @property {string} note
 * @property {boolean} isExact
 * @property {number} rowCount
 * @property {number} featureCount
 * @property {string[]} colors
 * @property {string} neutralColor
 * @property {string[]} names
 * @property {(number[] | null)[]} centers
 * @property {[string, string][]} colorOptions The key and the label of each.
 * @property {string | null} url
 * @property {any} embedded
 *
 * @typedef {object} RowStyle
 * @property {string} color
 * @property {number} opacity
 * @property {boolean} isVisible
 * @property {boolean} isInteractive
 * @property {boolean} showCenters
 */

export {};
