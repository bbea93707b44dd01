/** Runs asynchronous tasks one at a time, in the order of their submission. */
export class TaskQueue {
  /** @type {Promise<unknown>} */
  #lastTask = Promise.resolve();

  /**
   * Returns the result of `task`, which starts when all earlier tasks have ended or failed.
   *
   * @template T
   * @param {() => T | Promise<T>} task
   * @returns {Promise<T>}
   */
  submitTask(task) {
    const result = this.#lastTask.then(task);
    this.#lastTask = result.catch(() => {});
    return result;
  }
}
