// The player as a mountable module.

/** @import { PlayerData } from "./types.js" */
import { Player } from "./player.js";

/** @param {{root: HTMLElement, data: PlayerData, send?: (request: object) => void, state: {player?: Player}}} context */
export async function render({ root, data, send, state }) {
  state.player ??= new Player(root, { send });
  await state.player.load(data);
}

/** @param {{state: {player?: Player}}} context */
export function dispose({ state }) {
  state.player?.dispose();
  delete state.player;
}
