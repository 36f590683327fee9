// The buttons that ask the host for another initialization: a new spin, or centers that the user clicks.

/** @import { Layer } from "../map/types.js" */
/** @import { Player } from "./player.js" */
/** @import { StartActions } from "./types.js" */
import { createElement } from "../map/dom.js";
import { drawCenterMarker } from "../map/marks.js";
import { createButton } from "./controls.js";
import { hasCenters } from "./scene.js";
import { getGeometry } from "./step_view.js";

const ACTIONS = ["spin", "place", "reset"];

export class StartControls {
  /** True from a request until the player has loaded its result. */
  isRequestPending = false;
  /** @type {number[] | null} The units that have been clicked, while centers are being placed. */
  #selectedUnits = null;
  #player;
  #send;

  /**
   * @param {Player} player
   * @param {(request: object) => void} send
   */
  constructor(player, send) {
    this.#player = player;
    this.#send = send;
    this.buttons = ACTIONS.map((action) =>
      createButton(`twk-${action}`, "", "", () =>
        action === "place" ? this.#togglePlacing() : this.#request({ action }),
      ),
    );
    this.root = createElement("div", "twk-starts", ...this.buttons);
  }

  /** @param {StartActions} actions */
  setActions(actions) {
    ACTIONS.forEach((action, index) => {
      const { label = "", help = "" } = actions[action] ?? {};
      Object.assign(this.buttons[index], { textContent: label, title: help, hidden: !label });
    });
  }

  get #panel() {
    return this.#player.panels[0];
  }

  /** The instruction that replaces the step's sentence while centers are being placed. */
  get prompt() {
    if (!this.#selectedUnits) return undefined;
    const { scene, step } = this.#panel;
    const remainingCount = scene.colors.length - this.#selectedUnits.length;
    if (remainingCount === 0) return "Clustering from your centres…";
    return `Click a ${step.set?.kind} to place centre ${this.#selectedUnits.length}: ${remainingCount} to go. Esc cancels.`;
  }

  /** @type {Layer} */
  layer = {
    draw: ({ surface, camera, theme }) => {
      const { scene, step } = this.#panel;
      this.#selectedUnits?.forEach((index, cluster) => {
        const [x, y] = camera.toPixel(step.set?.coordinates.map((values) => values[index]) ?? []);
        drawCenterMarker(surface, x, y, cluster, scene.colors[cluster], theme);
      });
    },
  };

  #togglePlacing() {
    const player = this.#player;
    if (this.#selectedUnits) return player.seek(player.frameIndex);
    player.seek(this.#panel.scene.steps.findIndex(hasCenters) - 1);
    this.#setSelectedUnits([]);
    return player.showFrame();
  }

  /** @param {number[] | null} units */
  #setSelectedUnits(units) {
    this.#selectedUnits = units;
    this.buttons[ACTIONS.indexOf("place")].ariaPressed = String(units !== null);
    this.#player.root.classList.toggle("twk-placing", units !== null);
  }

  cancelPlacing() {
    this.#setSelectedUnits(null);
  }

  /** @param {CustomEvent<{pixel: number[]}>} event A click on the map. */
  handleClick(event) {
    const { scene, step, map } = this.#panel;
    const { set } = step;
    const previousUnits = this.#selectedUnits;
    if (!previousUnits || !set) return;
    event.preventDefault();
    const index = getGeometry(set, map.camera).findUnit(event.detail.pixel, Infinity);
    if (index < 0 || previousUnits.length === scene.colors.length) return;
    const units = previousUnits.includes(index)
      ? previousUnits.filter((unit) => unit !== index)
      : [...previousUnits, index];
    this.#setSelectedUnits(units);
    this.#player.showFrame();
    if (units.length < scene.colors.length) return;
    this.#request({ action: "place", step: step.index, units: units.map((unit) => set.ids[unit]) });
  }

  /** @param {object} request */
  #request(request) {
    this.isRequestPending = true;
    // Otherwise Space would repeat the request, instead of playing its result.
    this.#player.focus();
    this.#send({ ...request, scene: this.#panel.scene.key });
  }
}
