// Linked maps.

/** @import { RowMap } from "./row_map.js" */

/**
 * Give maps of the same projection one viewport and one hover position. Return a function that unlinks them.
 * @param {RowMap[]} maps
 */
export function linkMaps(maps) {
  const controller = new AbortController();
  const { signal } = controller;
  /** @type {Map<RowMap, number>} The number of unfinished updates of each follower, whose events must not echo. */
  const pendingCounts = new Map(maps.map((map) => [map, 0]));
  const addPendingCount = (/** @type {RowMap} */ map, /** @type {number} */ change) =>
    pendingCounts.set(map, (pendingCounts.get(map) ?? 0) + change);

  for (const leader of maps) {
    const followers = maps.filter((map) => map !== leader);
    const copyViewport = () => {
      if (pendingCounts.get(leader)) return;
      for (const follower of followers) {
        addPendingCount(follower, 1);
        follower.setViewport(leader.getViewport()).finally(() => addPendingCount(follower, -1));
      }
    };
    const copyHover = (/** @type {any} */ { detail }) => followers.forEach((map) => map.showHover(detail.pixel));
    leader.addEventListener("viewport", copyViewport, { signal });
    leader.addEventListener("hover", copyHover, { signal });
  }
  return () => controller.abort();
}
