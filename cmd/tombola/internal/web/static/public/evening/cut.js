// The phone's part in the cut. A nonce leaves the phone only after a committed transaction has
// bound it to one digest.
/** @import { DrawStatement, Refusal } from "../verify/types.js" */
/** @import { Stores } from "./database.js" */
/** @import { RoundLog } from "./log.js" */
import { computeDigest, computeNonceCommitment, formatCode, MalformedError, parseStatement } from "../verify/draw.js";
import { encodeHex } from "../verify/encoding.js";
import { parseContainer, parseHash } from "../verify/parse.js";
import { runSync } from "../verify/task.js";
import { awaitRequest } from "./database.js";
import { createLog, EVENING_MS, formatRoundKey, hasShownBalls, mergeLogs } from "./log.js";
import { addToLogs, logsByKey, tryTransaction } from "./store.js";

/** @typedef {{series: string, round: number, begin: string}} Deal */
/** @typedef {({step: "commit"} & Deal) | {step: "reveal" | "dice", draw: unknown} | null} CutRequest the event "cut" */
/** @typedef {Deal & {key: string, nonce: string, time: number, digest?: string}} StoredNonce key is the commitment; digest is set once it is revealed */

const MAX_PHONE_DEALS = 2; // in one round; any further deal needs dice
const MAX_REVEALS = 100; // in one round, with those of dice
const MAX_UNREVEALED_NONCES = 16;
const POST_TIMEOUT_MS = 1000;
const POST_RETRY_DELAY_MS = 100;
const POST_DEADLINE_MS = 10000; // twice the time that the seat waits for a nonce

/** @type {CutRequest} */
let currentRequest = null;

/** Generates 32 random bytes, in hexadecimal. @type {() => string} */
export const generateRandomHex = () => encodeHex(crypto.getRandomValues(new Uint8Array(32)));

/** Reports whether two values name the same deal. @type {(a: Deal, b: Deal) => boolean} */
const isSameDeal = (a, b) => a.series === b.series && a.round === b.round && a.begin === b.begin;

/**
 * Answers the event "cut". A malformed request is ignored.
 * @param {CutRequest} request
 * @param {{code?: string, digits?: string} | undefined} announcedCut the cut in the latest board
 * @param {string} guestName
 * @returns {Promise<void>}
 */
export async function handleCutRequest(request, announcedCut, guestName) {
  currentRequest = request;
  try {
    if (request?.step === "commit") await commitNonce(request);
    else if (request?.step === "reveal") await revealNonce(request, parseStatement(request.draw));
    else if (request?.step === "dice") recordDiceDeck(parseStatement(request.draw), announcedCut, guestName);
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
  }
}

/**
 * Reports whether the phone has cut too many other rounds since it last showed a ball. The host
 * numbers rounds and tables, so it could otherwise have any number of decks cut, and play the best.
 * @param {Stores["logs"]} store
 * @param {Deal} deal
 * @returns {Promise<boolean>}
 */
async function hasTooManyUnshownCuts(store, { series, round }) {
  /** @type {RoundLog[]} */
  const logs = (await awaitRequest(store.getAll())).map((log) => mergeLogs(logsByKey.get(log.key), log));
  const startTime = Math.max(Date.now() - EVENING_MS, ...logs.filter(hasShownBalls).map((log) => log.time));
  const unshown = logs.filter((log) => log.time > startTime && log.key !== formatRoundKey(series, round) && log.reveals.some(({ nonce }) => nonce));
  return unshown.length >= MAX_PHONE_DEALS;
}

/**
 * Sends the commitment to the deal's unrevealed nonce, which it creates if there is none.
 * @param {CutRequest & Deal} request
 * @returns {Promise<void>}
 */
async function commitNonce(request) {
  // A hidden page may be frozen before it can reveal, which would cost the room a redeal.
  if (document.hidden) return;
  /** @type {Deal} */
  const deal = runSync(parseContainer({ series: parseHash, round: Number, begin: parseHash }, request, "cut"));
  const stored = await tryTransaction(async ({ nonces, logs }) => {
    if (await hasTooManyUnshownCuts(logs, deal)) return undefined;
    /** @type {StoredNonce[]} */
    const unrevealed = (await awaitRequest(nonces.getAll())).filter(({ digest }) => !digest).sort((a, b) => b.time - a.time);
    const existing = unrevealed.find((candidate) => isSameDeal(candidate, deal));
    if (existing) return existing;
    for (const { key } of unrevealed.slice(MAX_UNREVEALED_NONCES - 1)) nonces.delete(key);
    const nonce = generateRandomHex();
    const created = { ...deal, key: computeNonceCommitment(nonce), nonce, time: Date.now() };
    nonces.add(created);
    return created;
  });
  if (stored && !document.hidden) await postAnswer(request, "/guest/commit", { begin: deal.begin, commitment: stored.key });
}

/**
 * Reveals the nonce that statement commits to, or records why the phone refuses to.
 * @param {CutRequest} request
 * @param {DrawStatement} statement
 * @returns {Promise<void>}
 */
async function revealNonce(request, statement) {
  if (statement.method !== "phones") return;
  const digest = computeDigest(statement);
  const decision = await tryTransaction((stores) => decideReveal(stores, statement, digest), "strict");
  if (!decision) return;
  const answer = decision.nonce && postAnswer(request, "/guest/reveal", { nonce: decision.nonce });
  addToLogs(decision.log);
  await answer;
}

/**
 * Stores a reveal or a refusal of statement, unless the phone has no nonce for it.
 * @param {Stores} stores
 * @param {DrawStatement} statement
 * @param {string} digest the statement's
 * @returns {Promise<{log: RoundLog, nonce?: string} | undefined>} nonce is set if it may be revealed
 */
async function decideReveal({ nonces, logs }, statement, digest) {
  const { series, round } = statement;
  const commitments = new Set(statement.seats.flatMap((seat) => seat.phones.map((phone) => phone.commitment)));
  /** @type {StoredNonce[]} */
  const storedNonces = await awaitRequest(nonces.getAll());
  // Anyone can copy a commitment from an earlier record into this deal, so only this deal's counts.
  const listed = storedNonces.filter((candidate) => commitments.has(candidate.key) && isSameDeal(candidate, statement));
  const [own] = listed;
  /** @type {Refusal["reason"] | undefined} */
  let reason;
  if (listed.some((candidate) => candidate.digest && candidate.digest !== digest)) reason = "nonce-asked-twice";
  else if (!own || (!own.digest && (await hasTooManyUnshownCuts(logs, statement)))) return undefined;
  else if (storedNonces.filter((other) => other.series === series && other.round === round && other.digest && other.digest !== digest).length >= MAX_PHONE_DEALS) reason = "too-many-redeals";

  const outcome = reason ? { refusals: [{ digest, reason }] } : { reveals: [{ digest, nonce: own.nonce }] };
  const log = mergeLogs(await awaitRequest(logs.get(formatRoundKey(series, round))), createLog(series, round, { hasCut: true, ...outcome }));
  logs.put(log);
  if (reason) return { log };
  nonces.put({ ...own, digest });
  return { log, nonce: own.nonce };
}

/**
 * Records the digest of a deck that dice will cut, unless the phone has seen the outcome.
 * @param {DrawStatement} statement
 * @param {{code?: string, digits?: string} | undefined} announcedCut
 * @param {string} guestName it selects the guest's tickets, so it too must be fixed before the roll
 * @returns {void}
 */
function recordDiceDeck(statement, announcedCut, guestName) {
  const { series, round, method } = statement;
  const digest = computeDigest(statement);
  const log = logsByKey.get(formatRoundKey(series, round));
  const isRolled = log?.views.length > 0 || (announcedCut?.digits && announcedCut.code === formatCode(digest));
  if (method !== "dice" || isRolled || log?.reveals.length >= MAX_REVEALS) return;
  addToLogs(createLog(series, round, { hasCut: true, guestName, reveals: [{ digest }] }));
}

/**
 * Posts body until the seat accepts or rejects it, or request is superseded.
 * @param {CutRequest} request
 * @param {string} path
 * @param {object} body
 * @returns {Promise<void>}
 */
async function postAnswer(request, path, body) {
  for (const deadline = Date.now() + POST_DEADLINE_MS; request === currentRequest && Date.now() < deadline;) {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), POST_TIMEOUT_MS);
    const response = await fetch(path, { method: "POST", body: JSON.stringify(body), signal: controller.signal }).catch(() => undefined);
    clearTimeout(timer);
    if (response && response.status < 500 && response.status !== 429) return;
    await new Promise((resolve) => setTimeout(resolve, POST_RETRY_DELAY_MS));
  }
}
