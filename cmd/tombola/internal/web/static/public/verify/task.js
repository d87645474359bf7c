// Long computations are generators, so that one implementation runs both ways.

const TIME_SLICE_MS = 5;

/** @type {<T>(task: import("./types.js").Task<T>) => T} */
export function runSync(task) {
  for (;;) {
    const step = task.next();
    if (step.done) return step.value;
  }
}

/**
 * Runs task, and yields to the event loop after each time slice.
 * @type {<T>(task: import("./types.js").Task<T>) => Promise<T>}
 */
export async function runAsync(task) {
  // A background tab throttles timers, but not messages.
  const { port1, port2 } = new MessageChannel();
  try {
    for (;;) {
      await new Promise((resolve) => {
        port1.onmessage = resolve;
        port2.postMessage(null);
      });
      const deadline = performance.now() + TIME_SLICE_MS;
      do {
        const step = task.next();
        if (step.done) return step.value;
      } while (performance.now() < deadline);
    }
  } finally {
    port1.close();
  }
}
