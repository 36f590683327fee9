// The shared timeline of scenes that play side by side.

/**
 * @typedef {{stage: string, stepIndices: number[]}} Frame One step of each scene.
 * @typedef {{stage: string, offset: number}} Position A frame, identified so that it applies to another run.
 */

const MAX_FRAME_MILLISECONDS = 1500;
const MIN_FRAME_MILLISECONDS = 80;
const MAX_STAGE_MILLISECONDS = 6000;

/**
 * Merge the steps of `scenes` by stage. A scene that lacks a stage keeps its step during that stage.
 * @param {{stages: string[], steps: {stage: string}[]}[]} scenes
 */
export function buildTimeline(scenes) {
  const { stages } = scenes[0];
  /** @type {Frame[]} */
  const frames = [];
  let indices = scenes.map(() => -1);
  while (true) {
    const nextSteps = scenes.map(({ steps }, panel) => steps[indices[panel] + 1]);
    const ranks = nextSteps.map((step) => (step ? stages.indexOf(step.stage) : Infinity));
    const rank = Math.min(...ranks);
    if (rank === Infinity) return frames;
    indices = indices.map((index, panel) => index + Number(ranks[panel] === rank));
    frames.push({ stage: stages[rank], stepIndices: indices.map((index) => Math.max(index, 0)) });
  }
}

/**
 * @param {Frame[]} frames
 * @param {string} stage
 */
const listStageFrames = (frames, stage) => frames.flatMap((frame, index) => (frame.stage === stage ? [index] : []));

/**
 * @param {Frame[]} frames
 * @param {number} index
 */
export const clampFrameIndex = (frames, index) => Math.min(Math.max(index, 0), frames.length - 1);

/**
 * @param {Frame[]} frames
 * @param {number} index
 * @returns {Position}
 */
export function getPosition(frames, index) {
  const { stage } = frames[index];
  return { stage, offset: listStageFrames(frames, stage).indexOf(index) };
}

/**
 * Find the frame at `position`, or the last one of its stage, or the first frame if there is no such stage.
 * @param {Frame[]} frames
 * @param {Position} position
 */
export function findPosition(frames, { stage, offset }) {
  const indices = listStageFrames(frames, stage);
  return indices[offset] ?? indices.at(-1) ?? 0;
}

/**
 * @param {Frame[]} frames
 * @param {string | number} start "last" or a step number. Anything else selects the first frame.
 */
export function parseStart(frames, start) {
  return clampFrameIndex(frames, start === "last" ? Infinity : Math.floor(Number(start)) - 1 || 0);
}

/**
 * Return how long playback shows a frame, in milliseconds. The frames of a long stage are shorter.
 * @param {Frame[]} frames
 * @param {number} index
 */
export function getFrameDuration(frames, index) {
  const duration = MAX_STAGE_MILLISECONDS / listStageFrames(frames, frames[index].stage).length;
  return Math.min(MAX_FRAME_MILLISECONDS, Math.max(MIN_FRAME_MILLISECONDS, duration));
}
