// One run in the player: its title, its sentence and its map.

/** @import { Transport } from "../map/remote_source.js" */
/** @import { Layer } from "../map/types.js" */
/** @import { Scene, Step } from "./types.js" */
import { createElement } from "../map/dom.js";
import { RowMap } from "../map/row_map.js";
import { StepView } from "./step_view.js";

export class Panel {
  // These two are set by the first `showStep`.
  scene = /** @type {Scene} */ (/** @type {unknown} */ (null));
  step = /** @type {Step} */ (/** @type {unknown} */ (null));

  /**
   * @param {HTMLElement} parent
   * @param {Transport} [request]
   */
  constructor(parent, request) {
    this.title = createElement("b", "twk-title");
    this.note = Object.assign(createElement("p", "twk-note"), { ariaLive: "polite" });
    this.root = parent.appendChild(createElement("section", "twk-panel", this.title, this.note));
    this.map = new RowMap(this.root, { toolbar: false, request });
    this.view = new StepView(this.map);
  }

  /**
   * @param {Scene} scene
   * @param {number} stepIndex
   * @param {{prompt?: string, overlays: Layer[]}} options `prompt` replaces the step's sentence.
   */
  showStep(scene, stepIndex, { prompt, overlays }) {
    this.scene = scene;
    this.step = scene.steps[stepIndex];
    this.title.textContent = scene.title;
    this.note.textContent = prompt ?? this.step.note;
    return this.view.showStep(scene, this.step, overlays);
  }

  dispose() {
    this.map.dispose();
    this.root.remove();
  }
}
