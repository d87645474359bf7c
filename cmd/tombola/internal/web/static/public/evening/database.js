// The phone's IndexedDB database. Unlike localStorage it has transactions, which make the cut
// safe with several tabs, and enough space for draw records.

const STORE_NAMES = ["nonces", "logs", "checks", "records"];
const OPEN_TIMEOUT_MS = 5000; // Safari can leave the request pending forever

/** @typedef {Record<"nonces" | "logs" | "checks" | "records", IDBObjectStore>} Stores each has the key path "key" */

/** @type {Promise<IDBDatabase> | undefined} */
let connection;

/**
 * Returns the result of request.
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
export const awaitRequest = (request) => new Promise((resolve, reject) => {
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/**
 * Opens the database, and creates its stores on first use.
 * @returns {Promise<IDBDatabase>}
 */
const openDatabase = () => new Promise((resolve, reject) => {
  const request = indexedDB.open("tombola", 1);
  request.onupgradeneeded = () => STORE_NAMES.forEach((name) => request.result.createObjectStore(name, { keyPath: "key" }));
  awaitRequest(request).then(resolve, reject);
  setTimeout(() => reject(new Error(`the database did not open within ${OPEN_TIMEOUT_MS} ms`)), OPEN_TIMEOUT_MS);
});

/**
 * Runs body in a read-write transaction, and returns its result once that has committed.
 * It rejects if storage is unavailable or full.
 * @template T
 * @param {(stores: Stores) => Promise<T>} body may await only requests of the transaction
 * @param {IDBTransactionDurability} [durability] "strict" waits for the disk
 * @returns {Promise<T>}
 */
export async function runTransaction(body, durability = "relaxed") {
  /** Starts the transaction. @type {() => Promise<IDBTransaction>} */
  const begin = async () => (await (connection ??= openDatabase())).transaction(STORE_NAMES, "readwrite", { durability });
  const transaction = await begin().catch(() => {
    connection = undefined; // a browser may close it while the page is suspended
    return begin();
  });
  const completion = new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  const stores = /** @type {Stores} */ (Object.fromEntries(STORE_NAMES.map((name) => [name, transaction.objectStore(name)])));
  try {
    const [result] = await Promise.all([body(stores), completion]);
    return result;
  } catch (error) {
    transaction.abort(); // it throws if the transaction has ended, which also rejects
    throw error;
  }
}
