// The stage tabs and the transport bar.

/** @import { Player } from "./player.js" */
import { createElement } from "../map/dom.js";

/**
 * @param {string} className
 * @param {string} label
 * @param {string} title
 * @param {() => void} onclick
 */
export function createButton(className, label, title, onclick) {
  return Object.assign(createElement("button", className, label), { type: "button", title, onclick });
}

export class Controls {
  #player;

  /** @param {Player} player */
  constructor(player) {
    this.#player = player;
    this.tabs = Object.assign(createElement("nav", "twk-tabs"), { ariaLabel: "Stages" });
    this.backButton = createButton("twk-back", "‹ Back", "One step back (←)", () => player.seek(player.frameIndex - 1));
    this.nextButton = createButton("twk-next", "Next ›", "One step on (→)", () => player.seek(player.frameIndex + 1));
    this.playButton = createButton("twk-play", "Play", "Play or pause (Space)", () => player.togglePlayback());
    this.scrubber = createElement("input", "twk-scrubber");
    Object.assign(this.scrubber, { type: "range", min: 0, ariaLabel: "Step", title: "Drag through the steps" });
    this.scrubber.oninput = () => player.seek(this.scrubber.valueAsNumber);
    this.counter = createElement("span", "twk-counter");
    const { backButton, playButton, nextButton, scrubber, counter } = this;
    this.transport = createElement("div", "twk-transport", backButton, playButton, nextButton, scrubber, counter);
  }

  /** Rebuild the tabs for the player's new timeline. */
  resetStages() {
    const player = this.#player;
    const tabs = player.stages.map((stage, index) => {
      const tab = createButton("", "", `Jump to this stage (key ${(index + 1) % 10})`, () => player.seekStage(index));
      tab.append(createElement("i", "", String(index + 1)), stage);
      return tab;
    });
    this.tabs.replaceChildren(...tabs);
    this.scrubber.max = String(player.frames.length - 1);
  }

  showFrame() {
    const { frames, frameIndex, stageIndex } = this.#player;
    [...this.tabs.children].forEach((tab, index) => (tab.ariaCurrent = index === stageIndex ? "step" : null));
    this.backButton.ariaDisabled = String(frameIndex === 0);
    this.nextButton.ariaDisabled = String(frameIndex === frames.length - 1);
    this.scrubber.valueAsNumber = frameIndex;
    this.counter.textContent = this.scrubber.ariaValueText = `Step ${frameIndex + 1} of ${frames.length}`;
  }
}
