// Plays scenes step by step: one with its guide, or several side by side on one timeline.

/** @import { Transport } from "../map/remote_source.js" */
/** @import { Viewport } from "../map/types.js" */
/** @import { Frame, Position } from "./timeline.js" */
/** @import { PlayerData, Scene } from "./types.js" */
import { createElement } from "../map/dom.js";
import { linkMaps } from "../map/link.js";
import { Controls } from "./controls.js";
import { createGuideSections } from "./guide.js";
import { PlayerKeyboard } from "./keyboard.js";
import { Panel } from "./panel.js";
import { decodeScene } from "./scene.js";
import { StartControls } from "./start_controls.js";
import { buildTimeline, clampFrameIndex, findPosition, getFrameDuration, getPosition, parseStart } from "./timeline.js";

/** Below this width, in pixels, the panels and the guide are stacked. A container query cannot resize the host. */
const MIN_SIDE_BY_SIDE_WIDTH = 660;

/** @type {Map<string, Position>} The position of each named player, which persists after it is disposed. */
const savedPositions = new Map();

/** Dispatches "change" after each step, zoom and rotation. */
export class Player extends EventTarget {
  /** @type {Panel[]} */
  panels = [];
  /** @type {Frame[]} */
  frames = [];
  /** @type {string[]} */
  stages = [];
  frameIndex = 0;
  /** False while `load` waits for the maps. Seeking still moves `frameIndex`, and `load` then draws that frame. */
  isReady = false;

  /** @type {Scene[]} */
  #scenes = [];
  /** @type {PlayerData} */
  #data = { panels: [] };
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #playbackTimer;
  #unlinkMaps = () => {};
  #listeners = new AbortController();
  #resizeObserver = new ResizeObserver(() => requestAnimationFrame(() => this.#updateLayout()));
  #request;

  /**
   * @param {HTMLElement} parent A flex column.
   * @param {{send?: (request: object) => void, request?: Transport}} [options]
   */
  constructor(parent, { send = () => {}, request } = {}) {
    super();
    this.#request = request;
    this.controls = new Controls(this);
    this.startControls = new StartControls(this, send);
    this.keyboard = new PlayerKeyboard(this, this.#listeners.signal);
    this.guide = createElement("aside", "twk-guide");
    this.body = createElement("div", "twk-body");
    const footer = createElement("div", "twk-foot", this.controls.transport, this.startControls.root);
    this.root = parent.appendChild(createElement("div", "twk-player", this.controls.tabs, this.body, footer));
    this.root.tabIndex = -1;
    this.#updateLayout();
    this.#resizeObserver.observe(this.root);
    // A clicked button would keep the focus, and Space would repeat it.
    this.root.addEventListener("click", ({ detail: clickCount, target }) => {
      if (clickCount && /** @type {Element} */ (target).closest("button")) this.focus();
    });
  }

  #updateLayout() {
    this.root.classList.toggle("twk-narrow", this.root.clientWidth < MIN_SIDE_BY_SIDE_WIDTH);
  }

  get stageIndex() {
    return this.stages.indexOf(this.frames[this.frameIndex].stage);
  }

  /**
   * Show `data`. With other scenes, the player stays at the same position in the same stage.
   * @param {PlayerData} data
   */
  async load(data) {
    const getRunKey = (/** @type {PlayerData} */ { responseCount, panels }) =>
      String([responseCount, ...panels.map(({ scene }) => scene.key)]);
    const isNewRun = getRunKey(data) !== getRunKey(this.#data);
    const isFirstLoad = this.panels.length === 0;
    const scenes = isNewRun ? await Promise.all(data.panels.map(({ scene }) => decodeScene(scene))) : this.#scenes;
    this.isReady = false;
    this.#data = data;
    this.keyboard.scope = data.keyScope ?? "arrows";
    this.root.classList.toggle("twk-page", data.keyScope === "page");
    this.startControls.setActions(data.actions ?? {});
    if (isNewRun) this.#setScenes(scenes);
    if (isNewRun && !isFirstLoad) this.keyboard.claimFocus();
    this.#showSteps();
    this.#unlinkMaps();
    const maps = this.panels.map(({ map }) => map);
    await Promise.all(maps.map((map, index) => map.load(data.panels[index].map)));
    this.#unlinkMaps = linkMaps(maps);
    this.root.style.setProperty("--twk-accent", maps[0].theme.accent);
    this.isReady = true;
    await this.showFrame();
  }

  /** @param {Scene[]} scenes */
  #setScenes(scenes) {
    const { name = "", start = "first" } = this.#data;
    const position = this.frames.length ? getPosition(this.frames, this.frameIndex) : savedPositions.get(name);
    this.#pause();
    this.startControls.cancelPlacing();
    this.#scenes = scenes;
    this.frames = buildTimeline(scenes);
    this.stages = [...new Set(this.frames.map(({ stage }) => stage))];
    if (this.startControls.isRequestPending) {
      this.frameIndex = findPosition(this.frames, {
        stage: this.stages.includes("Seeds") ? "Seeds" : "Iterations",
        offset: 0,
      });
    } else {
      this.frameIndex = position ? findPosition(this.frames, position) : parseStart(this.frames, start);
    }
    this.startControls.isRequestPending = false;
    this.controls.resetStages();
    for (const panel of this.panels.splice(scenes.length)) panel.dispose();
    while (this.panels.length < scenes.length) this.panels.push(this.#createPanel());
    this.root.classList.toggle("twk-single", scenes.length === 1);
    if (scenes.length === 1) this.body.append(this.guide);
    else this.guide.remove();
  }

  #createPanel() {
    const panel = new Panel(this.body, this.#request);
    panel.map.addEventListener("click", (event) => this.startControls.handleClick(/** @type {CustomEvent} */ (event)));
    panel.map.addEventListener("viewport", () => this.dispatchEvent(new Event("change")));
    return panel;
  }

  #showSteps() {
    const { stepIndices } = this.frames[this.frameIndex];
    const options = { prompt: this.startControls.prompt, overlays: [this.startControls.layer] };
    return Promise.all(
      this.panels.map((panel, index) => panel.showStep(this.#scenes[index], stepIndices[index], options)),
    );
  }

  /** Draw the current frame, and resolve once the maps have the rows for it. */
  async showFrame() {
    if (!this.isReady) return;
    const rowsLoaded = this.#showSteps();
    const { frames, frameIndex } = this;
    const [{ map, scene, step }] = this.panels;
    if (this.guide.isConnected) {
      this.guide.replaceChildren(...createGuideSections(map.theme, scene, step, map.data.axes.length === 3));
    }
    this.controls.showFrame();
    Object.assign(this.root.dataset, { step: frameIndex + 1, stage: frames[frameIndex].stage });
    const { name, defaultStart } = this.#data;
    if (name) savedPositions.set(name, getPosition(frames, frameIndex));
    if (defaultStart) {
      const detail = { step: frameIndex === parseStart(frames, defaultStart) ? null : frameIndex + 1 };
      document.dispatchEvent(new CustomEvent("twk-step", { detail }));
    }
    this.dispatchEvent(new Event("change"));
    await rowsLoaded;
  }

  /** @param {number} frameIndex Clamped to the timeline. */
  seek(frameIndex) {
    this.#pause();
    this.startControls.cancelPlacing();
    this.frameIndex = clampFrameIndex(this.frames, frameIndex);
    return this.showFrame();
  }

  /** @param {number} stageIndex */
  seekStage(stageIndex) {
    const stage = this.stages[stageIndex];
    if (stage) this.seek(findPosition(this.frames, { stage, offset: 0 }));
  }

  togglePlayback() {
    if (this.#playbackTimer) this.#pause();
    else this.#playFrom((this.frameIndex + 1) % this.frames.length);
  }

  /** @param {number} frameIndex */
  #playFrom(frameIndex) {
    this.seek(frameIndex);
    if (frameIndex === this.frames.length - 1) return;
    this.controls.playButton.textContent = "Pause";
    this.#playbackTimer = setTimeout(() => this.#playFrom(frameIndex + 1), getFrameDuration(this.frames, frameIndex));
  }

  #pause() {
    clearTimeout(this.#playbackTimer);
    this.#playbackTimer = undefined;
    this.controls.playButton.textContent = "Play";
  }

  focus() {
    this.root.focus({ preventScroll: true });
  }

  getViewState() {
    return { step: this.frameIndex + 1, viewport: this.panels[0].map.getViewport() };
  }

  /** @param {{step?: number, viewport?: Viewport}} state */
  async setViewState({ step, viewport }) {
    if (viewport) await Promise.all(this.panels.map(({ map }) => map.setViewport(viewport)));
    if (step !== undefined) await this.seek(parseStart(this.frames, step));
  }

  dispose() {
    this.#pause();
    this.isReady = false;
    this.#listeners.abort();
    this.#resizeObserver.disconnect();
    this.#unlinkMaps();
    for (const panel of this.panels) panel.dispose();
    this.root.remove();
  }
}
