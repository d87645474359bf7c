// The logs and checks of every round that the phone knows. They are updated in memory first, so
// that rounds are still checked while storage is unavailable or full.
/** @import { Check } from "./round_check.js" */
/** @import { RoundLog } from "./log.js" */
import { awaitRequest, runTransaction } from "./database.js";
import { isEqual, mergeLogs } from "./log.js";
import { canReplaceCheck } from "./round_check.js";

const RETENTION_MS = 14 * 24 * 3600 * 1000;

/** @type {Map<string, RoundLog>} */
export const logsByKey = new Map();
/** @type {Map<string, Check>} */
export const checksByKey = new Map();
/** Dispatches "change" after each change of the maps or of isStorageFailing. */
export const storeEvents = new EventTarget();

/** @type {Set<string>} */
const unsavedLogKeys = new Set();
/** @type {Map<string, string>} the responses of the checks that are not saved */
const unsavedResponsesByKey = new Map();
let hasWriteFailed = false;

const notifyChange = () => storeEvents.dispatchEvent(new Event("change"));

/** Reports whether the last write failed, or a check exists only in memory. @type {() => boolean} */
export const isStorageFailing = () => hasWriteFailed || unsavedResponsesByKey.size > 0;

/**
 * Runs body like runTransaction, and tracks whether storage works.
 * @template T
 * @param {(stores: import("./database.js").Stores) => Promise<T>} body
 * @param {IDBTransactionDurability} [durability]
 * @returns {Promise<T | undefined>} undefined if nothing was stored
 */
export async function tryTransaction(body, durability) {
  const wasFailing = isStorageFailing();
  const outcome = await runTransaction(body, durability).then((result) => ({ result }), () => undefined);
  hasWriteFailed = !outcome;
  if (wasFailing !== isStorageFailing()) notifyChange();
  return outcome?.result;
}

/**
 * Merges addition into the log in memory.
 * @param {RoundLog} addition
 * @param {boolean} isStored whether addition is from the database, and so is the earlier of the two
 * @returns {boolean} whether the log in memory has changed
 */
function mergeIntoMemory(addition, isStored) {
  const log = logsByKey.get(addition.key);
  const merged = log && isStored ? mergeLogs(addition, log) : mergeLogs(log, addition);
  logsByKey.set(addition.key, merged);
  return !isEqual(log, merged);
}

/**
 * Merges each of additions into its round's log, and saves the logs in the background.
 * @param {...RoundLog} additions
 * @returns {void}
 */
export function addToLogs(...additions) {
  const changed = additions.filter((addition) => mergeIntoMemory(addition, false));
  if (changed.length === 0) return;
  for (const { key } of changed) unsavedLogKeys.add(key);
  saveLogs();
  notifyChange();
}

/**
 * Merges the unsaved logs with the stored ones, which another tab may have extended.
 * @returns {Promise<void>}
 */
async function saveLogs() {
  const keys = [...unsavedLogKeys];
  unsavedLogKeys.clear();
  const saved = await tryTransaction(({ logs }) => Promise.all(keys.map(async (key) => {
    const merged = mergeLogs(await awaitRequest(logs.get(key)), logsByKey.get(key));
    logs.put(merged);
    return merged;
  })));
  if (!saved) keys.forEach((key) => unsavedLogKeys.add(key));
  else if (saved.filter((log) => mergeIntoMemory(log, true)).length > 0) notifyChange();
}

/**
 * Merges the database into memory, and deletes what is older than RETENTION_MS. Only age counts,
 * so that a host cannot evict evidence by inventing rounds.
 * @returns {Promise<void>}
 */
export async function loadStore() {
  const stored = await tryTransaction(async ({ nonces, logs, checks, records }) => {
    /** Reports whether item is to be deleted. @type {(item: {time: number}) => boolean} */
    const isExpired = (item) => item.time < Date.now() - RETENTION_MS;
    for (const { key } of (await awaitRequest(nonces.getAll())).filter(isExpired)) nonces.delete(key);
    for (const { key } of (await awaitRequest(logs.getAll())).filter(isExpired)) [logs, checks, records].forEach((store) => store.delete(key));
    return { logs: await awaitRequest(logs.getAll()), checks: await awaitRequest(checks.getAll()) };
  });
  for (const log of stored?.logs ?? []) mergeIntoMemory(log, true);
  for (const check of stored?.checks ?? []) {
    if (canReplaceCheck(checksByKey.get(check.key), check)) adoptStoredCheck(check);
  }
  notifyChange();
}

/**
 * Makes check, which is stored with its response, the round's check.
 * @param {Check} check
 * @returns {void}
 */
function adoptStoredCheck(check) {
  checksByKey.set(check.key, check);
  unsavedResponsesByKey.delete(check.key);
}

/**
 * Saves check with its response, unless this tab or another has one that it may not replace.
 * @param {Check} check
 * @param {string} response the body of /guest/round/N, or ""
 * @returns {Promise<void>}
 */
export async function saveCheck(check, response) {
  if (!canReplaceCheck(checksByKey.get(check.key), check)) return;
  const stored = await tryTransaction(async ({ checks, records }) => {
    const previous = await awaitRequest(checks.get(check.key));
    if (!canReplaceCheck(previous, check)) return previous;
    checks.put(check);
    records.put({ key: check.key, response });
    return check;
  });
  if (stored) {
    adoptStoredCheck(stored);
  } else {
    checksByKey.set(check.key, check);
    unsavedResponsesByKey.set(check.key, response);
  }
  notifyChange();
}

/**
 * Loads a round's check with the response that it is based on.
 * @param {string} key
 * @returns {Promise<{check?: Check, response: string}>}
 */
export async function loadCheck(key) {
  if (unsavedResponsesByKey.has(key)) return { check: checksByKey.get(key), response: unsavedResponsesByKey.get(key) };
  if (!checksByKey.has(key)) return { response: "" };
  return runTransaction(async ({ checks, records }) =>
    ({ check: await awaitRequest(checks.get(key)), response: (await awaitRequest(records.get(key)))?.response ?? "" }));
}
