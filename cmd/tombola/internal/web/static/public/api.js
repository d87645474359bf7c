// The client of the node's HTTP API: requests and server-sent events.
import { dismissToast, showToast } from "./dom.js";
import { formatSentence } from "./format.js";

/** Whether a watcher serves this page, and relays its requests to a seat that the guest distrusts. */
export let isRelayed = false;

const HEARTBEAT_TIMEOUT_MS = 13000; // longer than two of the server's heartbeat intervals

/**
 * Sends a POST request if there is a body, and otherwise a GET request. An error is shown in
 * a toast.
 * @param {string} path
 * @param {Blob | object} [body] a Blob is sent unchanged, and anything else as JSON
 * @param {(response: Response) => void} [onRejection] called for a response with an error status
 * @returns {Promise<any>} the decoded response, or undefined after an error
 */
export async function sendRequest(path, body, onRejection) {
  try {
    const response = await fetch(path, body && { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body) });
    if (response.ok && body) dismissToast(); // an earlier error would seem to belong to this request
    if (response.ok) return await response.json();
    onRejection?.(response);
    showToast(formatSentence(await response.text()));
  } catch {
    showToast("Tombola cannot be reached just now. Try again in a moment.");
  }
}

/**
 * Subscribes to the server-sent events at path, and reconnects after a failure.
 * @param {string} path
 * @param {string[]} eventNames the data of each event is stored in state[name]
 * @param {Record<string, any>} state also receives isOffline
 * @param {(eventName?: string) => void} onChange called after each update of state
 * @returns {() => void} a function that reconnects immediately
 */
export function subscribeToState(path, eventNames, state, onChange) {
  let eventSource;
  let timer;

  /**
   * Marks the state as offline, and schedules a reconnection with jitter.
   * @returns {void}
   */
  function handleDisconnect() {
    eventSource.close();
    state.isOffline = true;
    onChange();
    clearTimeout(timer);
    timer = setTimeout(connect, 700 + 600 * Math.random());
  }

  /**
   * Restarts the heartbeat timeout. A device that was suspended, or changed network, gets no
   * error event for its broken connection.
   * @returns {void}
   */
  function resetHeartbeatTimer() {
    clearTimeout(timer);
    timer = setTimeout(handleDisconnect, HEARTBEAT_TIMEOUT_MS);
  }

  /**
   * Replaces the current connection with a new one.
   * @returns {void}
   */
  function connect() {
    eventSource?.close();
    eventSource = new EventSource(path);
    eventSource.onerror = handleDisconnect;
    eventSource.addEventListener("relayed", () => (isRelayed = true));
    eventSource.addEventListener("beat", resetHeartbeatTimer);
    for (const name of eventNames) {
      eventSource.addEventListener(name, (event) => {
        state[name] = JSON.parse(event.data);
        state.isOffline = false;
        onChange(name);
      });
    }
    resetHeartbeatTimer();
  }

  document.addEventListener("visibilitychange", () => {
    if (!document.hidden) connect();
  });
  addEventListener("pagehide", () => eventSource.close());
  addEventListener("pageshow", (event) => {
    if (event.persisted) connect();
  });
  connect();
  return connect;
}
