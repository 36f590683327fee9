// Decodes the arrays of twk/figures/packing.py.

/** @typedef {{parts: [string, number][], bytes: string}} PackedArrays */

/** @param {PackedArrays} contents */
async function decodeArrays({ parts, bytes }) {
  const text = atob(bytes);
  const compressed = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) compressed[index] = text.charCodeAt(index);
  const stream = /** @type {ReadableStream} */ (new Response(compressed).body);
  const buffer = await new Response(stream.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
  let offset = 0;
  return parts.map(([type, byteLength]) => {
    offset += byteLength;
    return new (Reflect.get(globalThis, `${type}Array`))(buffer.slice(offset - byteLength, offset));
  });
}

/**
 * Return a copy of `value` in which each `{packed: index}` is replaced by its typed array.
 * @param {any} value
 * @param {PackedArrays} contents
 * @returns {Promise<any>}
 */
export async function unpackArrays(value, contents) {
  const arrays = await decodeArrays(contents);
  /** @type {(item: any) => any} */
  const replaceReferences = (item) => {
    if (!item || typeof item !== "object") return item;
    if (Array.isArray(item)) return item.map(replaceReferences);
    if ("packed" in item) return arrays[item.packed];
    return Object.fromEntries(Object.entries(item).map(([name, child]) => [name, replaceReferences(child)]));
  };
  return replaceReferences(value);
}
