// The row source for hosts without Python: see twk/figures/map_embedding.py.

/** @import { Marks, RowRecord, RowSource, RowSummary } from "./types.js" */
import { unpackArrays } from "./packing.js";
import { OUTLIER } from "./regions.js";

const MAX_MATCHES = 20;
/** The overview raster is replaced by the sampled rows once the viewport is narrower than this fraction of the frame. */
const MIN_OVERVIEW_SPAN = 0.5;

/**
 * Return the indices of the records that contain `text`, case-insensitively. Exact matches come first.
 * @param {string[][]} valuesByRow
 * @param {string} text
 */
export function findMatches(valuesByRow, text) {
  const query = text.trim().toLowerCase();
  /** @type {{index: number, value: string, isExact: boolean}[]} */
  const matches = [];
  valuesByRow.forEach((values, index) => {
    const exactValue = values.find((value) => value.trim().toLowerCase() === query);
    const value = exactValue ?? values.find((candidate) => candidate.toLowerCase().includes(query));
    if (query && value !== undefined) matches.push({ index, value, isExact: exactValue !== undefined });
  });
  return matches.sort((first, second) => Number(second.isExact) - Number(first.isExact));
}

/**
 * @param {Marks} marks
 * @returns {Marks}
 */
function selectOutliers({ rows, coordinates, codes, regions }) {
  const isOutlier = (/** @type {number} */ _, /** @type {number} */ index) => regions[index] === OUTLIER;
  return {
    rows: rows.filter(isOutlier),
    coordinates: coordinates.map((values) => values.filter(isOutlier)),
    codes: codes.filter(isOutlier),
    regions: regions.filter(isOutlier),
  };
}

/**
 * @param {{result: unknown, arrays: any}} embedded
 * @returns {Promise<RowSource>}
 */
export async function createEmbeddedSource({ result, arrays }) {
  const table = await unpackArrays(result, arrays);
  /** @type {Omit<Marks, "codes">} */
  const { rows, coordinates, regions } = table;
  const indexByRow = new Map(Array.from(rows, (row, index) => [row, index]));
  const getIndex = (/** @type {number} */ row) => indexByRow.get(row) ?? -1;

  /** @type {(index: number) => RowSummary} */
  const getSummary = (index) => ({
    row: rows[index],
    title: table.titles[index],
    cluster: table.clusters[index],
    position: coordinates.map((values) => values[index]),
  });

  /** @type {(index: number) => RowRecord} */
  const getRecord = (index) => ({
    ...getSummary(index),
    status: table.statuses[index],
    fields: table.fieldNames.map((/** @type {string} */ name, /** @type {number} */ field) => [
      name,
      table.values[field][index],
    ]),
    omittedFieldCount: table.omittedFieldCount,
  });

  return {
    async getDetail(viewport, _size, color) {
      const { coloring, codes, overview } = table.colorings[color] ?? table.colorings.none;
      const marks = { rows, coordinates, regions, codes };
      const span = Math.max(viewport.x[1] - viewport.x[0], viewport.y[1] - viewport.y[0]);
      if (!overview?.raster || span < MIN_OVERVIEW_SPAN) {
        return { viewport, coloring, marks, raster: null, note: table.sampleNote };
      }
      return { ...overview, coloring, marks: selectOutliers(marks) };
    },

    async findRecord(position, radii) {
      const distances = Array.from(rows, (_, index) =>
        Math.hypot(...radii.map((radius, axis) => (coordinates[axis][index] - position[axis]) / radius)),
      );
      const minDistance = distances.reduce((minimum, distance) => Math.min(minimum, distance), Infinity);
      return minDistance <= 1 ? getRecord(distances.indexOf(minDistance)) : null;
    },

    getRecord: async (row) => getRecord(getIndex(row)),

    async inspectRow(row) {
      const index = getIndex(row);
      const { neighborCount } = table;
      const neighborRows = table.neighbors.slice(index * neighborCount, (index + 1) * neighborCount);
      const neighbors = Array.from(neighborRows, (neighbor) => getSummary(getIndex(neighbor)));
      return { record: getRecord(index), attribution: table.attributions[index], neighbors };
    },

    async searchRows(text) {
      const valuesByRow = Array.from(rows, (_, index) => [
        table.titles[index],
        ...table.searchFields.map((/** @type {number} */ field) => table.values[field][index]),
      ]);
      let matches = findMatches(valuesByRow, text);
      const numberedIndex = table.rowNumbers.indexOf(Number(text.replace(/^\s*row|,/gi, "")));
      if (numberedIndex >= 0 && !matches.some(({ index, isExact }) => isExact && index === numberedIndex)) {
        const exactMatches = matches.filter(({ isExact }) => isExact);
        const otherMatches = matches.filter(({ index, isExact }) => !isExact && index !== numberedIndex);
        matches = [...exactMatches, { index: numberedIndex, value: "", isExact: true }, ...otherMatches];
      }
      const summaries = matches.slice(0, MAX_MATCHES).map(({ index, value }) => ({ ...getSummary(index), text: value }));
      return { matches: summaries, matchCount: matches.length };
    },
  };
}
