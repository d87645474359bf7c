// The hashes of docs/receipts.md, over values that parse.js has validated.

import { concatBytes, decodeBase64, decodeHex, encodeCbor, encodeHex, encodeUint32, encodeUtf8 } from "./encoding.js";
import { computeSha256 } from "./sha2.js";

/** @typedef {import("./types.js").Task<string>} HashTask its result is hexadecimal */
/** @typedef {import("./types.js").DrawRecord} DrawRecord */

/** @type {(domain: string, ...parts: Uint8Array[]) => HashTask} */
function* hashWithDomain(domain, ...parts) {
  const prefixed = [encodeUtf8("tombola/1/" + domain), ...parts].flatMap((part) => [encodeUint32(0), encodeUint32(part.length), part]);
  return encodeHex(yield* computeSha256(concatBytes(prefixed)));
}

/** @type {(draw: DrawRecord["draw"]) => HashTask} */
export function* hashStatement(draw) {
  const prizes = draw.prizes.map(({ pattern: { name, masks, numbers_in_row }, award, jackpot, jackpot_calls }) => ({
    1: { 1: name, 2: masks.length ? masks : undefined, 3: numbers_in_row || undefined },
    2: award || undefined, 3: jackpot || undefined, 4: jackpot_calls || undefined,
  }));
  const seats = [];
  for (const { id, nick, tickets, commitment, phones } of draw.seats) {
    seats.push([decodeHex(id), nick, tickets, decodeHex(commitment), phones.map((phone) => [phone.guest, decodeHex(phone.commitment)])]);
    yield;
  }
  return yield* hashWithDomain(
    "bingo/draw", decodeHex(draw.series), encodeUint32(draw.round), encodeUint32(draw.ballot),
    yield* encodeCbor({ 1: draw.format.rules, 2: draw.format.deck }), encodeUtf8(draw.method),
    decodeHex(draw.begin), decodeHex(draw.deal), decodeHex(draw.key), decodeBase64(draw.cards),
    yield* encodeCbor(prizes), yield* encodeCbor(seats),
  );
}

/** @param {string} nonce */
export const hashNonce = (nonce) => hashWithDomain("bingo/nonce", decodeHex(nonce));

/** @type {(seed: string, cardIndex: number) => HashTask} */
export const hashPosition = (seed, cardIndex) => hashWithDomain("bingo/position", decodeHex(seed), encodeUint32(cardIndex));

/**
 * @param {DrawRecord} record
 * @returns {import("./types.js").Task<{digest: string, openingHashes: string[], seed: string, recordHash: string}>}
 */
export function* hashRecord({ draw, digits, openings, secret, balls, wins }) {
  const digest = yield* hashStatement(draw);
  const seedParts = [decodeHex(digest), encodeUtf8(digits)];
  const recordParts = [
    ...seedParts, decodeHex(secret ?? ""), yield* encodeCbor(balls),
    yield* encodeCbor(wins.map((win) => ({ 1: win.ball, 2: win.tickets }))),
  ];
  const openingHashes = [];
  for (const [i, opening] of openings.entries()) {
    const cut = decodeHex(opening.cut), nonces = decodeHex(opening.nonces.join(""));
    const tickets = opening.tickets.map((ticket) => ({ 1: ticket.guest || undefined, 2: ticket.numbers, 3: ticket.home_seat || undefined }));
    const hash = yield* hashWithDomain("bingo/opening", decodeHex(draw.begin), decodeHex(draw.seats[i].id), yield* encodeCbor({ 1: cut, 2: tickets }));
    openingHashes.push(hash);
    seedParts.push(cut, nonces);
    recordParts.push(decodeHex(hash), nonces);
  }
  const seed = yield* hashWithDomain("bingo/seed", ...seedParts);
  return { digest, openingHashes, seed, recordHash: yield* hashWithDomain("bingo/record", ...recordParts) };
}

/** @type {(recordHash: string, attestation: import("./types.js").Attestation) => HashTask} */
export function* hashAttestation(recordHash, { guest, tickets }) {
  return yield* hashWithDomain("bingo/receipt", decodeHex(recordHash), encodeUtf8(guest), yield* encodeCbor(tickets));
}
