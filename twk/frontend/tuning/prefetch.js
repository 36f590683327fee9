// A mountable module that receives clusterings ahead of a drag or a click, and shares them with the page's tuner.

/** @import { EncodedVariants, Variant } from "./types.js" */
import { decodeVariants } from "./variants.js";

/** @type {Map<string, {baseKey: string, sceneKey: string, variants: Variant[]}>} */
const prefetchedByName = new Map();

/** @param {string} baseKey */
export function listPrefetchedVariants(baseKey) {
  return [...prefetchedByName.values()].flatMap((entry) => (entry.baseKey === baseKey ? entry.variants : []));
}

/** @param {{data: {name: string, variants: EncodedVariants}}} context */
export async function render({ data: { name, variants } }) {
  const { baseKey, scene } = variants;
  if (prefetchedByName.get(name)?.sceneKey === scene.key) return;
  prefetchedByName.set(name, { baseKey, sceneKey: scene.key, variants: await decodeVariants(variants) });
}
