// The map as a mountable module. Its data is a `MapData`, optionally with `isSelectable`.

/** @import { MapData } from "./types.js" */
import { RowMap } from "./row_map.js";

/**
 * @param {object} context
 * @param {HTMLElement} context.root
 * @param {MapData & {isSelectable?: boolean}} context.data
 * @param {(value: unknown) => void} context.send Receives `{polygon, viewKey}` whenever the selection changes.
 * @param {{map?: RowMap}} context.state
 */
export async function render({ root, data, send, state }) {
  if (!state.map) {
    const map = new RowMap(root, { selectable: data.isSelectable });
    map.addEventListener("select", () => send({ polygon: map.selection.polygon, viewKey: map.data.viewKey }));
    state.map = map;
  }
  await state.map.load(data);
}

/** @param {{state: {map?: RowMap}}} context */
export function dispose({ state }) {
  state.map?.dispose();
  delete state.map;
}
