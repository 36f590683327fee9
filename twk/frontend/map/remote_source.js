// The row source that queries Python: see twk/figures/map_queries.py.

/** @import { RowSource } from "./types.js" */
import { unpackArrays } from "./packing.js";

/** @typedef {(query: Record<string, unknown>) => Promise<ArrayBuffer>} Transport */

/**
 * Create a transport that posts each query to the app, so that no search text appears in a URL or an access log.
 * @param {string} url Relative to the app's base URL.
 * @returns {Transport}
 */
export function createHttpTransport(url) {
  return async (query) => {
    const options = { method: "POST", body: JSON.stringify(query) };
    const response = await fetch(new URL(url, globalThis.twkBaseUrl), options);
    if (!response.ok) throw new Error(await response.text());
    return response.arrayBuffer();
  };
}

/**
 * @param {Transport} transport
 * @returns {RowSource}
 */
export function createRemoteSource(transport) {
  /** @param {Record<string, unknown>} query */
  async function sendQuery(query) {
    const { result, arrays } = JSON.parse(new TextDecoder().decode(await transport(query)));
    return unpackArrays(result, arrays);
  }
  return {
    getDetail: ({ x, y }, size, color) => sendQuery({ type: "detail", x, y, size, color }),
    findRecord: (position, radii) => sendQuery({ type: "find", position, radii }),
    getRecord: (row) => sendQuery({ type: "record", row }),
    inspectRow: (row) => sendQuery({ type: "inspect", row }),
    searchRows: (text) => sendQuery({ type: "search", text }),
  };
}
