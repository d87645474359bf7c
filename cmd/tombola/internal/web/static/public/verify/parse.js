// Validates untrusted JSON. Each parser returns a normalised copy or throws MalformedError.

import { GROUP_ORDER } from "./curve.js";
import { decodeBase64, decodeHex, decodeLittleEndian, encodeUtf8 } from "./encoding.js";

/** @template T @typedef {import("./types.js").Task<T>} Task */
/** @typedef {import("./types.js").ReceiptRound & {seen: Required<import("./types.js").Seen>, error?: Error}} ParsedRound */
/** @typedef {import("./types.js").DrawStatement} DrawStatement */
/** @typedef {import("./types.js").DrawRecord} DrawRecord */
/** @template T @typedef {(value: unknown, path: string) => T} Parser */

export class MalformedError extends Error {
  name = "MalformedError";
}

/** @type {(condition: boolean, path: string, value: unknown, expected: string | number) => asserts condition} */
function assertValid(condition, path, value, expected) {
  if (condition) return;
  let shown = Array.isArray(value) ? `a list of ${value.length}` : value && typeof value === "object" ? "an object" : String(value);
  if (typeof value === "string") shown = JSON.stringify(value.slice(0, 32)) + (value.length > 32 ? "…" : "");
  throw new MalformedError(`${path} is ${shown}, expected ${expected}`);
}

/** @type {Parser<number>} */
export const parseInteger = (value, path) => {
  value ??= 0;
  assertValid(typeof value === "number" && value === value >>> 0, path, value, "an integer from 0 to 2^32 - 1");
  return value >>> 0;
};

/** @type {Parser<string>} */
export const parseText = (value, path) => {
  value ??= "";
  const expected = "up to 128 bytes of UTF-8 text";
  assertValid(typeof value === "string" && value.length <= 128, path, value, expected);
  assertValid(!/[\ud800-\udfff]/u.test(value) && (value.length <= 42 || encodeUtf8(value).length <= 128), path, value, expected);
  return value;
};

/** @type {Parser<string>} */
export const parseHash = (value, path) => {
  value ??= "0".repeat(64);
  assertValid(typeof value === "string" && /^[0-9a-f]{64}$/i.test(value), path, value, "64 hexadecimal digits");
  return value.toLowerCase();
};

/** @type {Parser<string | null>} */
const parseOptionalHash = (value, path) => (value == null ? null : parseHash(value, path));

/** @type {Parser<string>} */
const parseBase64 = (value, path) => {
  value ??= "";
  const expected = "up to 64,000 bytes in padded base64";
  assertValid(typeof value === "string" && value.length <= 85336, path, value, expected);
  assertValid(value.length % 4 === 0 && /^[A-Za-z0-9+/]*={0,2}$/.test(value), path, value, expected);
  return value;
};

/** @type {(...choices: unknown[]) => Parser<unknown>} */
const newEnumParser = (...choices) => (value, path) => {
  assertValid(choices.includes(value), path, value, choices.join(" or "));
  return value;
};

/** @type {Parser<unknown>} */
const keepUnparsed = (value) => value ?? null;

export const REFUSAL_REASONS = /** @type {const} */ (["nonce-asked-twice", "too-many-redeals"]);

const CELLS = [parseInteger, 250];
const BALLS = [parseInteger, 1000];
const PRIZES = [{ pattern: { name: parseText, masks: [parseInteger, 250], numbers_in_row: parseInteger }, award: parseText, jackpot: parseText, jackpot_calls: parseInteger }, 8];
const WIN = { ball: parseInteger, tickets: [parseInteger, 128000] };
const PHONE = { guest: parseText, commitment: parseHash };
const TICKET = { guest: parseText, numbers: CELLS, home_seat: parseText };

const STATEMENT = {
  series: parseHash, round: parseInteger, ballot: parseInteger,
  format: { rules: newEnumParser("classic", "75", "90"), deck: parseInteger },
  method: newEnumParser("phones", "dice"),
  begin: parseHash, deal: parseHash, key: parseHash, cards: parseBase64, prizes: PRIZES,
  seats: [{ id: parseHash, nick: parseText, tickets: parseInteger, commitment: parseHash, phones: [PHONE, 1000] }, 64],
};

const RECORD = {
  draw: keepUnparsed, digits: parseText,
  openings: [{ cut: parseHash, tickets: [TICKET, 2000], nonces: [parseHash, 1000] }, 64],
  secret: parseOptionalHash, balls: BALLS, wins: [WIN, 8],
};

const ATTESTATION = { seat: parseHash, guest: parseText, tickets: [CELLS, 2000], signature: parseBase64 };

const ROUND = {
  series: parseHash, round: parseInteger, record: keepUnparsed, attestation: keepUnparsed,
  seen: { code: parseText, digits: parseText, prizes: PRIZES, tickets: [CELLS, 2000], balls: BALLS, wins: [{ prize: parseInteger, ...WIN }, 8] },
  reveals: [{ digest: parseHash, nonce: parseOptionalHash }, 1000],
  refusals: [{ digest: parseHash, reason: parseText }, 1000],
};

/**
 * @param {any} schema [schema, limit] for a list, or an object of schemas; a scalar's is a Parser
 * @param {any} value
 * @param {string} path
 * @returns {Task<any>}
 */
export function* parseContainer(schema, value, path) {
  const isList = Array.isArray(schema);
  value ??= isList ? [] : {};
  if (isList) assertValid(Array.isArray(value) && value.length <= schema[1], path, value, `a list of up to ${schema[1]}`);
  else assertObject(path, value);
  /** @type {any} */
  const copy = isList ? [] : {};
  for (const key of isList ? value.keys() : Object.keys(schema)) {
    const fieldSchema = schema[isList ? 0 : key], fieldPath = `${path}.${key}`;
    const field = isList || Object.prototype.hasOwnProperty.call(value, key) ? value[key] : null;
    copy[key] = typeof fieldSchema === "function" ? fieldSchema(field, fieldPath) : yield* parseContainer(fieldSchema, field, fieldPath);
    if (isList && key % 1024 === 0) yield;
  }
  return copy;
}

/** @type {(path: string, value: unknown) => void} */
const assertObject = (path, value) => assertValid(typeof value === "object" && value !== null && !Array.isArray(value), path, value, "an object");

/** @type {(path: string, value: unknown, expected: string | number) => void} */
const assertEqual = (path, value, expected) => assertValid(value === expected, path, value, expected);

/** @type {(path: string, value: number, min: number, max: number) => void} */
const assertInRange = (path, value, min, max) => assertValid(min <= value && value <= max, path, value, `${min} to ${max}`);

/** @type {(value: unknown) => Task<DrawStatement>} */
export function* parseDraw(value) {
  /** @type {DrawStatement} */
  const draw = yield* parseContainer(STATEMENT, value, "draw");
  const { rules, deck } = draw.format;
  if (rules === "classic") assertInRange("draw.format.deck", deck, 8, 1000);
  else assertEqual("draw.format.deck", deck, Number(rules));
  assertEqual("the size of draw.cards", decodeBase64(draw.cards).length, 64 * deck);
  assertInRange("the number of draw.prizes", draw.prizes.length, 1, 8);
  assertInRange("the number of draw.seats", draw.seats.length, 1, 64);
  draw.seats.forEach((seat, i) => assertInRange(`draw.seats.${i}.tickets`, seat.tickets, 0, 2000));
  return draw;
}

/**
 * Parses the fields that the phone wrote. A malformed one becomes empty, so that it hides no
 * other, and parseRecord throws its error.
 * @type {(value: unknown) => Task<ParsedRound>}
 */
export function* parseRound(value) {
  assertObject("round", value);
  /** @type {any} */
  const round = {};
  for (const [name, schema] of Object.entries(ROUND)) {
    try {
      Object.assign(round, yield* parseContainer({ [name]: schema }, value, "round"));
    } catch (error) {
      Object.assign(round, yield* parseContainer({ [name]: schema }, null, "round"), { error });
    }
  }
  return round;
}

/**
 * @param {ParsedRound} round
 * @returns {Task<{record: DrawRecord, attestation: ParsedRound["attestation"]}>}
 */
export function* parseRecord(round) {
  if (round.error) throw round.error;
  for (const { reason } of round.refusals) newEnumParser(...REFUSAL_REASONS)(reason, "a refusal's reason");
  /** @type {DrawRecord} */
  const record = yield* parseContainer(RECORD, round.record, "record");
  const draw = (record.draw = yield* parseDraw(record.draw));
  const { digits, openings, secret } = record;
  assertEqual("draw.series", draw.series, round.series);
  assertEqual("draw.round", draw.round, round.round);
  if (draw.method === "dice") assertValid(/^[0-9]{8,64}$/.test(digits), "record.digits", digits, "8 to 64 decimal digits");
  else assertValid(digits === "", "record.digits", digits, "none");
  assertValid(!secret || decodeLittleEndian(decodeHex(secret)) < GROUP_ORDER, "record.secret", secret, "a scalar below the group order");
  assertEqual("the number of record.wins", record.wins.length, draw.prizes.length);
  assertEqual("the number of record.openings", openings.length, draw.seats.length);
  draw.seats.forEach((seat, i) => {
    assertEqual(`the number of record.openings.${i}.tickets`, openings[i].tickets.length, seat.tickets);
    assertEqual(`the number of record.openings.${i}.nonces`, openings[i].nonces.length, seat.phones.length);
  });
  if (round.attestation === null) return { record, attestation: null };
  const attestation = yield* parseContainer(ATTESTATION, round.attestation, "attestation");
  if (attestation.signature) assertEqual("the size of attestation.signature", decodeBase64(attestation.signature).length, 64);
  return { record, attestation };
}
