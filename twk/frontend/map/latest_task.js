// Request coalescing.

/**
 * Create a scheduler that runs one task at a time, and keeps only the latest of those submitted meanwhile.
 * A task receives a function that tells whether a newer one has been submitted.
 * @param {(error: unknown) => void} handleError
 * @returns {(task: (isSuperseded: () => boolean) => Promise<unknown>) => Promise<void>} Resolves once idle.
 */
export function createLatestTaskRunner(handleError) {
  /** @type {((isSuperseded: () => boolean) => Promise<unknown>) | null} */
  let pendingTask = null;
  /** @type {Promise<void> | null} */
  let running = null;

  async function runPendingTasks() {
    while (pendingTask) {
      const task = pendingTask;
      pendingTask = null;
      await task(() => pendingTask !== null).catch(handleError);
    }
    running = null;
  }

  return (task) => {
    pendingTask = task;
    running ??= Promise.resolve().then(runPendingTasks);
    return running;
  };
}
