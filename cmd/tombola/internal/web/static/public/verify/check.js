// "The check" of docs/receipts.md, implemented independently of game/bingo/receipt.

import { addPoints, decodeRistretto, encodeRistretto, GENERATOR, IDENTITY, multiplyPoint, negatePoint, verifyEd25519 } from "./curve.js";
import { formatCode } from "./draw.js";
import { decodeBase64, decodeHex, decodeLittleEndian, encodeHex } from "./encoding.js";
import { hashAttestation, hashNonce, hashPosition, hashRecord } from "./hashes.js";
import { MalformedError, parseRecord, parseRound, REFUSAL_REASONS } from "./parse.js";
import { findWin, isLegalPattern, isLegalTicket } from "./rules.js";
import { runAsync } from "./task.js";

/** @template T @typedef {import("./types.js").Task<T>} Task */
/** @typedef {import("./types.js").DrawRecord} DrawRecord */
/** @typedef {import("./types.js").RoundResult} RoundResult */
/** @typedef {import("./types.js").Ticket} Ticket */
/** @typedef {import("./types.js").Win} Win */

/**
 * Adds a finding unless its code is present, so check the record before what was seen.
 * @typedef {(code: import("./types.js").FindingCode, detail: string, source?: "record" | "seen") => void} AddFinding
 */

/** These leave a round unverified. Any other finding fails it. */
export const INCONCLUSIVE_CODES = ["no-record", "no-key", "bad-signature", "tickets-unbound"];

/**
 * Checks one round of a receipt. Invalid input gives the finding "malformed", not an exception.
 * @param {unknown} receiptRound a ReceiptRound, which must not change until the promise resolves
 * @returns {Promise<RoundResult>}
 */
export async function checkRound(receiptRound) {
  /** @type {RoundResult} */
  const result = { status: "verified", findings: [], didCut: false, isUnshown: false, redealCount: 0, method: "", code: "", digits: "", deckSize: 0, phoneCount: 0 };
  try {
    await runAsync(runChecks(receiptRound, result));
  } catch (error) {
    if (!(error instanceof MalformedError)) throw error;
    result.findings.push({ code: "malformed", isSigned: false, detail: error.message });
  }
  if (result.findings.length > 0) result.status = result.findings.every(({ code }) => INCONCLUSIVE_CODES.includes(code)) ? "unverified" : "failed";
  return result;
}

/**
 * Fills in result, except for its status.
 * @type {(value: unknown, result: RoundResult) => Task<void>}
 */
function* runChecks(value, result) {
  let isSignatureValid = false;
  /** @type {AddFinding} */
  const addFinding = (code, detail, source = "record") => {
    const isSigned = isSignatureValid && source === "record" && !INCONCLUSIVE_CODES.includes(code);
    if (!result.findings.some((finding) => finding.code === code)) result.findings.push({ code, isSigned, detail });
  };

  const round = yield* parseRound(value);
  const { seen, reveals } = round;
  result.redealCount = reveals.length;
  for (const reason of REFUSAL_REASONS) {
    const refusal = round.refusals.find((candidate) => candidate.reason === reason);
    if (refusal) addFinding(reason, `the phone refused the statement with code ${formatCode(refusal.digest)}`);
  }
  if (round.record === null) return addFinding("no-record", "the round has no draw record");

  const { record, attestation } = yield* parseRecord(round);
  const { draw, digits, secret } = record;
  const { digest, openingHashes, seed, recordHash } = yield* hashRecord(record);
  const phones = draw.seats.flatMap((seat) => seat.phones);
  const code = formatCode(digest);
  Object.assign(result, { method: draw.method, code, digits, deckSize: draw.format.deck, phoneCount: phones.length });
  const recordReveals = reveals.filter((reveal) => reveal.digest === digest);
  const ownCommitments = new Set();
  for (const { nonce } of recordReveals) if (nonce) ownCommitments.add(yield* hashNonce(nonce));
  const ownPhones = phones.filter((phone) => ownCommitments.has(phone.commitment));
  result.didCut = ownPhones.length > 0 || (draw.method === "dice" && recordReveals.length > 0);
  result.isUnshown = ownPhones.length > 0 && seen.balls.length === 0 && record.balls.length > 0;

  if (attestation) {
    const message = decodeHex(yield* hashAttestation(recordHash, attestation));
    isSignatureValid = verifyEd25519(decodeHex(attestation.seat), message, decodeBase64(attestation.signature));
  }
  if (!isSignatureValid) addFinding("bad-signature", attestation ? `the signature is invalid for key ${attestation.seat}` : "the round has no attestation");

  yield* checkOpenings(record, openingHashes, addFinding);
  const tickets = record.openings.flatMap((opening) => opening.tickets);
  const isLegal = yield* checkLegality(draw, tickets, addFinding);
  yield* checkGuestTickets(tickets, attestation, seen.tickets, addFinding);
  if (attestation) checkTicketsBound(tickets, attestation, seen.tickets, ownPhones, addFinding);
  if (seen.code && seen.code !== code) addFinding("draw-changed", `the seen code is ${JSON.stringify(seen.code)}, expected ${code}`, "seen");
  if ((seen.digits || seen.balls.length > 0) && seen.digits !== digits) addFinding("draw-changed", `the seen digits are ${JSON.stringify(seen.digits)}, expected "${digits}"`, "seen");
  if (seen.prizes.length > 0 && JSON.stringify(seen.prizes) !== JSON.stringify(draw.prizes)) {
    addFinding("prizes-changed", "the seen prizes differ from the statement's", "seen");
  }

  if (secret === null) return addFinding("no-key", "the record has no secret key");
  const scalar = decodeLittleEndian(decodeHex(secret));
  const key = encodeHex(encodeRistretto(multiplyPoint(GENERATOR, scalar)));
  if (key !== draw.key) return addFinding("key-mismatch", `the secret's public key is ${key}, expected ${draw.key}`);
  const deck = yield* decryptDeck(decodeBase64(draw.cards), scalar, addFinding);
  if (deck === null) return;
  result.redealCount -= recordReveals.length;

  const balls = yield* sortDeck(deck, seed);
  for (const [source, calls] of /** @type {const} */ ([["record", record.balls], ["seen", seen.balls]])) {
    const i = calls.findIndex((ball, index) => ball !== balls[index]);
    if (i >= 0) addFinding("wrong-ball", `${source} call ${i + 1} is ${calls[i]}, expected ${balls[i] ?? "none"}`, source);
  }
  if (!isLegal) return;
  /** @type {Win[]} */
  const wins = [];
  for (const [i, { pattern }] of draw.prizes.entries()) wins.push(yield* findWin(pattern, tickets, balls, wins[i - 1]?.ball));
  checkWins(record, seen.wins, wins, addFinding);
}

/** @type {(record: DrawRecord, openingHashes: string[], addFinding: AddFinding) => Task<void>} */
function* checkOpenings({ draw, openings }, openingHashes, addFinding) {
  for (const [i, seat] of draw.seats.entries()) {
    if (openingHashes[i] !== seat.commitment) addFinding("opening-mismatch", `opening ${i} is not its seat's commitment`);
    for (const [j, nonce] of openings[i].nonces.entries()) {
      if ((yield* hashNonce(nonce)) !== seat.phones[j].commitment) addFinding("opening-mismatch", `nonce ${j} of opening ${i} does not open its commitment`);
    }
  }
}

/**
 * Returns whether every ticket and pattern is legal.
 * @type {(draw: DrawRecord["draw"], tickets: Ticket[], addFinding: AddFinding) => Task<boolean>}
 */
function* checkLegality({ format, prizes }, tickets, addFinding) {
  let ticketIndex = 0;
  for (; ticketIndex < tickets.length && isLegalTicket(format, tickets[ticketIndex].numbers); ticketIndex++) yield;
  if (ticketIndex < tickets.length) addFinding("invalid-ticket", `ticket ${ticketIndex} is illegal under rules ${format.rules}`);
  const prizeIndex = prizes.findIndex((prize) => !isLegalPattern(format, prize.pattern));
  if (prizeIndex >= 0) addFinding("unfair-pattern", `the pattern of prize ${prizeIndex} is illegal under rules ${format.rules}`);
  return ticketIndex === tickets.length && prizeIndex < 0;
}

/** @type {(tickets: Ticket[], attestation: import("./types.js").Attestation | null, seenTickets: number[][], addFinding: AddFinding) => Task<void>} */
function* checkGuestTickets(tickets, attestation, seenTickets, addFinding) {
  const opened = new Set();
  for (const { guest, numbers } of tickets) {
    if (attestation === null || guest === attestation.guest) opened.add(numbers.join());
    yield;
  }
  for (const [source, guestTickets] of /** @type {const} */ ([["record", attestation?.tickets ?? []], ["seen", seenTickets]])) {
    for (const numbers of guestTickets) {
      if (!opened.has(numbers.join())) addFinding("ticket-missing", `no opened ticket of the guest has the cells ${numbers.join(" ")}`, source);
      yield;
    }
  }
}

/**
 * Checks that the host could not choose the guest's tickets after the cut.
 * @param {Ticket[]} tickets
 * @param {import("./types.js").Attestation} attestation
 * @param {number[][]} seenTickets
 * @param {import("./types.js").Phone[]} ownPhones
 * @param {AddFinding} addFinding
 */
function checkTicketsBound(tickets, { guest, tickets: attestedTickets }, seenTickets, ownPhones, addFinding) {
  const named = tickets.filter((ticket) => ticket.guest === guest);
  for (const given of seenTickets.length > 0 ? [attestedTickets, seenTickets] : [attestedTickets]) {
    const givenCells = new Set(given.map(String));
    if (named.some(({ numbers }) => !givenCells.has(String(numbers)))) addFinding("tickets-unbound", "the guest was not given every ticket under that name");
  }
  if (ownPhones.some((phone) => phone.guest !== guest)) addFinding("tickets-unbound", "the phone's commitment is listed under another name");
}

/**
 * Returns the number on each card, or null if the numbers are not a permutation.
 * @type {(cards: Uint8Array, secret: bigint, addFinding: AddFinding) => Task<number[] | null>}
 */
function* decryptDeck(cards, secret, addFinding) {
  const deckSize = cards.length / 64;
  /** @type {Map<string, number>} */
  const unusedNumbers = new Map();
  for (let n = 1, point = IDENTITY; n <= deckSize; n++) {
    point = addPoints(point, GENERATOR);
    unusedNumbers.set(encodeHex(encodeRistretto(point)), n);
    yield;
  }
  const deck = [];
  for (let offset = 0; offset < cards.length; offset += 64) {
    const [u, v] = [offset, offset + 32].map((start) => decodeRistretto(cards.subarray(start, start + 32)));
    const plaintext = u && v ? encodeHex(encodeRistretto(addPoints(v, negatePoint(multiplyPoint(u, secret))))) : "";
    const number = unusedNumbers.get(plaintext);
    if (number === undefined) {
      addFinding("not-permutation", `card ${deck.length} repeats a number, or holds none from 1 to ${deckSize}`);
      return null;
    }
    unusedNumbers.delete(plaintext);
    deck.push(number);
    yield;
  }
  return deck;
}

/**
 * Returns the balls in calling order.
 * @type {(deck: number[], seed: string) => Task<number[]>}
 */
function* sortDeck(deck, seed) {
  const cards = [];
  for (const [i, number] of deck.entries()) cards.push({ number, position: yield* hashPosition(seed, i) });
  return cards.sort((a, b) => (a.position < b.position ? -1 : 1)).map((card) => card.number);
}

/** @type {(record: DrawRecord, seenWins: (Win & {prize: number})[], expectedWins: Win[], addFinding: AddFinding) => void} */
function checkWins(record, seenWins, expectedWins, addFinding) {
  /** @param {Win} [win] */
  const formatWin = (win) => (win ? `call ${win.ball} with tickets [${win.tickets.slice(0, 10)}${win.tickets.length > 10 ? ",…" : ""}]` : "no such prize");
  /** @type {(win: Win, prize: number, source: "record" | "seen") => void} */
  const checkWin = (win, prize, source) => {
    const expected = expectedWins[prize];
    const isEqual = win.ball === expected?.ball && win.tickets.length === expected.tickets.length && win.tickets.every((index, i) => index === expected.tickets[i]);
    if (!isEqual) addFinding("wrong-winner", `${source} win of prize ${prize} is ${formatWin(win)}, expected ${formatWin(expected)}`, source);
  };
  record.wins.forEach((win, prize) => checkWin(win, prize, "record"));
  const callCount = Math.max(...expectedWins.map((win) => win.ball));
  if (record.balls.length !== callCount) addFinding("wrong-winner", `the record has ${record.balls.length} calls, expected ${callCount}`);
  seenWins.forEach((win) => checkWin(win, win.prize, "seen"));
}
