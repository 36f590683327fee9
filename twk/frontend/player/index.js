// The player's public interface.

export { Player } from "./player.js";
