// Fetches and checks the records of the rounds that have ended, one at a time, the latest first.
/** @import { GuestBoard } from "../../bingo/types.js" */
/** @import { RoundLog } from "./log.js" */
import { generateRandomHex } from "./cut.js";
import { computeLogVersion } from "./log.js";
import { checkLog, listFailures, rankGaps } from "./round_check.js";
import { checksByKey, loadCheck, logsByKey, saveCheck } from "./store.js";

const GRACE_PERIOD_MS = 3000; // for a record or a key, before the phone reports it as missing
const MIN_RETRY_DELAY_MS = 500;
const MAX_RETRY_DELAY_MS = 60000;
const FETCH_TIMEOUT_MS = 20000;
const MAX_RESPONSE_BYTES = 32 << 20;

/** @type {Map<string, {startTime: number, retryTime: number, response?: string}>} response is the last that was saved or discarded */
const attemptsByKey = new Map();
/** @type {GuestBoard | null | undefined} null if the host is unreachable; undefined until that is known */
let currentBoard;
let isOffline = false;
let isRunning = false;
/** @type {number | undefined} */
let timer;

/**
 * Reports whether log's round is still being dealt or played. The phase alone would let a host
 * postpone the check unnoticed; the page says so while a round waits to be closed.
 * @param {RoundLog} log
 * @returns {boolean}
 */
export function isLive({ series, round, views: [view] }) {
  const areAllPrizesWon = view?.wins.length > 0 && view.wins.length === view.prizes.length &&
    !currentBoard?.closable && !currentBoard?.prizes?.some?.((prize) => !prize?.ball);
  return series === currentBoard?.table && round === currentBoard.round && currentBoard.phase !== "over" && !currentBoard.ended && !areAllPrizesWon;
}

/** Reports whether the page has lost its connection to the host. @type {() => boolean} */
export const isHostUnreachable = () => isOffline;

/** Reports whether log has anything that its check has not covered. @type {(log: RoundLog) => boolean} */
export const isUnchecked = (log) => !(checksByKey.get(log.key)?.logVersion >= computeLogVersion(log));

/** Reports whether the host may have more for log's round. @type {(log: RoundLog) => boolean} */
const needsRecord = (log) => log.series === currentBoard?.table && (!checksByKey.has(log.key) || rankGaps(checksByKey.get(log.key).result) > 0);

/**
 * Sets the board by which the queue knows which rounds have ended, and runs the queue.
 * @param {GuestBoard | null} board
 * @param {boolean} isDisconnected
 * @returns {void}
 */
export function setCurrentBoard(board, isDisconnected) {
  if (board?.cut?.keyed && !currentBoard?.cut?.keyed) resetRetryDelays();
  currentBoard = board;
  isOffline = isDisconnected;
  for (const log of logsByKey.values()) {
    if (isLive(log)) attemptsByKey.delete(log.key);
  }
  runCheckQueue();
}

/**
 * Makes every pending retry due.
 * @returns {void}
 */
export function resetRetryDelays() {
  for (const attempts of attemptsByKey.values()) attempts.retryTime = 0;
}

/**
 * Checks every round that is due, and schedules the next retry.
 * @returns {Promise<void>}
 */
export async function runCheckQueue() {
  if (isRunning || currentBoard === undefined) return;
  isRunning = true;
  clearTimeout(timer);
  /** Returns when log is due. @type {(log: RoundLog) => number} */
  const getRetryTime = (log) => attemptsByKey.get(log.key)?.retryTime ?? 0;
  for (;;) {
    const pending = [...logsByKey.values()].filter((log) => log.hasCut && !isLive(log) && (isUnchecked(log) || needsRecord(log)));
    const [next] = pending.sort((a, b) => getRetryTime(a) - getRetryTime(b) || b.round - a.round);
    if (!next || getRetryTime(next) > Date.now()) {
      if (next) timer = setTimeout(runCheckQueue, getRetryTime(next) - Date.now());
      break;
    }
    await attemptCheck(next).catch((error) => console.warn(`checking round ${next.round} failed, and will be retried`, error));
  }
  isRunning = false;
}

/**
 * Checks log against its saved record if it has grown, and then against the host's if that can add anything.
 * @param {RoundLog} log
 * @returns {Promise<void>}
 */
async function attemptCheck(log) {
  const attempts = attemptsByKey.get(log.key) ?? { startTime: Date.now(), retryTime: 0 };
  attemptsByKey.set(log.key, attempts);
  const elapsedMs = Date.now() - attempts.startTime;
  attempts.retryTime = Date.now() + Math.min(Math.max(elapsedMs / 2, MIN_RETRY_DELAY_MS), MAX_RETRY_DELAY_MS);

  if (checksByKey.has(log.key) && isUnchecked(log)) {
    const { check, response } = await loadCheck(log.key);
    await saveCheck(await checkLog(log, response, check?.responseId ?? ""), response);
  }
  if (checksByKey.has(log.key) && !needsRecord(log)) {
    attemptsByKey.delete(log.key);
    return;
  }
  const response = needsRecord(log) ? await fetchRecord(log) : "";
  if (response === attempts.response) return;
  const check = await checkLog(log, response, response && generateRandomHex());
  const mayArriveSoon = needsRecord(log) && Date.now() - attempts.startTime < GRACE_PERIOD_MS;
  if (mayArriveSoon && rankGaps(check.result) > 0 && listFailures(check.result).length === 0) return;
  await saveCheck(check, response);
  attempts.response = response;
  if (!needsRecord(log)) attemptsByKey.delete(log.key);
}

/**
 * Fetches the record and attestation of log's round.
 * @param {RoundLog} log
 * @returns {Promise<string>} a JSON object, or "" if the host sent none for that table
 */
async function fetchRecord({ series, round }) {
  const controller = new AbortController();
  const timeout = setTimeout(() => controller.abort(), FETCH_TIMEOUT_MS);
  try {
    const response = await fetch(`/guest/round/${round}`, { signal: controller.signal });
    if (!response.ok) return "";
    const chunks = [];
    for (let reader = response.body.getReader(), byteCount = 0, chunk; (chunk = (await reader.read()).value);) {
      byteCount += chunk.length;
      if (byteCount > MAX_RESPONSE_BYTES) return "";
      chunks.push(chunk);
    }
    const text = await new Blob(chunks).text();
    // The laptop may have changed tables since the request.
    return JSON.parse(text).record.draw.series === series ? text : "";
  } catch {
    return "";
  } finally {
    clearTimeout(timeout);
    controller.abort();
  }
}
