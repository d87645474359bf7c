// Polling, for data that is not in the event stream.
/** @import { Page } from "./types.js" */

const POLL_INTERVAL_MS = 2000;

/**
 * Creates a getter for the latest result of loadValue, which is undefined at first. The value
 * is reloaded every POLL_INTERVAL_MS for as long as a view calls the getter.
 * @template T
 * @param {() => Promise<T>} loadValue
 * @returns {(page: Page) => T | undefined}
 */
export function createPoller(loadValue) {
  let value;
  let isThrottled = false;

  /**
   * Reloads the value, and renders the page both now and when the next poll is due.
   * @param {Page} page
   * @returns {Promise<void>}
   */
  async function refreshValue(page) {
    isThrottled = true;
    try {
      value = await loadValue();
    } catch { /* the previous value stays until a poll succeeds */ }
    page.render();
    setTimeout(() => {
      isThrottled = false;
      page.render();
    }, POLL_INTERVAL_MS);
  }

  return (page) => {
    if (!isThrottled && !page.isOffline) refreshValue(page);
    return value;
  };
}

/**
 * Creates a poller for the JSON resource at path.
 * @param {string} path
 * @returns {(page: Page) => any}
 */
export const createJSONPoller = (path) => createPoller(async () => {
  const response = await fetch(path);
  return response.json();
});
