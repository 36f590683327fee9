// The tuner as a mountable module.

/** @import { TunerData } from "./types.js" */
import { Tuner } from "./tuner.js";

/** @param {{root: HTMLElement, data: TunerData, send?: (request: object) => void, state: {tuner?: Tuner}}} context */
export async function render({ root, data, send, state }) {
  state.tuner ??= new Tuner(root, { send });
  await state.tuner.load(data);
}

/** @param {{state: {tuner?: Tuner}}} context */
export function dispose({ state }) {
  state.tuner?.dispose();
  delete state.tuner;
}
