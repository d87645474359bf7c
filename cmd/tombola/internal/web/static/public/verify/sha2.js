// SHA-256 and SHA-512 (FIPS 180-4). A page on plain HTTP has no crypto.subtle.

import { decodeHex } from "./encoding.js";

/** @type {number[]} */
const PRIMES = [];
for (let n = 2; PRIMES.length < 80; n++) {
  if (PRIMES.every((prime) => n % prime !== 0)) PRIMES.push(n);
}

/**
 * Returns the first 64 bits of the fractional part of a root, by Newton's method.
 * @param {number} prime
 * @param {bigint} degree
 */
function computeRootFraction(prime, degree) {
  const scaled = BigInt(prime) << (64n * degree);
  for (let root = 1n << 67n; ; ) {
    const next = ((degree - 1n) * root + scaled / root ** (degree - 1n)) / degree;
    if (next >= root) return BigInt.asUintN(64, root);
    root = next;
  }
}

const INITIAL_512 = PRIMES.slice(0, 8).map((prime) => computeRootFraction(prime, 2n));
const CONSTANTS_512 = PRIMES.map((prime) => computeRootFraction(prime, 3n));
const INITIAL_256 = Int32Array.from(INITIAL_512, (word) => Number(word >> 32n));
const CONSTANTS_256 = Int32Array.from(CONSTANTS_512, (word) => Number(word >> 32n));

/** @type {(message: Uint8Array, blockSize: number) => DataView} */
function padMessage(message, blockSize) {
  const padded = new Uint8Array(Math.ceil((message.length + 1 + blockSize / 8) / blockSize) * blockSize);
  padded.set(message);
  padded[message.length] = 0x80;
  const view = new DataView(padded.buffer);
  view.setUint32(padded.length - 8, message.length >>> 29);
  view.setUint32(padded.length - 4, message.length << 3);
  return view;
}

/** @type {(word: number, count: number) => number} */
const rotate32 = (word, count) => (word >>> count) | (word << (32 - count));

const schedule256 = new Int32Array(64);

/** @type {(state: Int32Array, padded: DataView, offset: number) => void} */
function compress256(state, padded, offset) {
  const w = schedule256;
  for (let i = 0; i < 16; i++) w[i] = padded.getInt32(offset + 4 * i);
  for (let i = 16; i < 64; i++) {
    const x = w[i - 15], y = w[i - 2];
    w[i] = w[i - 16] + (rotate32(x, 7) ^ rotate32(x, 18) ^ (x >>> 3)) + w[i - 7] + (rotate32(y, 17) ^ rotate32(y, 19) ^ (y >>> 10));
  }
  let [a, b, c, d, e, f, g, h] = state;
  for (let i = 0; i < 64; i++) {
    const t1 = (h + (rotate32(e, 6) ^ rotate32(e, 11) ^ rotate32(e, 25)) + ((e & f) ^ (~e & g)) + CONSTANTS_256[i] + w[i]) | 0;
    const t2 = ((rotate32(a, 2) ^ rotate32(a, 13) ^ rotate32(a, 22)) + ((a & b) ^ (a & c) ^ (b & c))) | 0;
    h = g, g = f, f = e, e = (d + t1) | 0, d = c, c = b, b = a, a = (t1 + t2) | 0;
  }
  [a, b, c, d, e, f, g, h].forEach((word, i) => (state[i] += word));
}

/**
 * @param {Uint8Array} message
 * @returns {import("./types.js").Task<Uint8Array>}
 */
export function* computeSha256(message) {
  const padded = padMessage(message, 64);
  const state = INITIAL_256.slice();
  for (let offset = 0; offset < padded.byteLength; offset += 64) {
    compress256(state, padded, offset);
    if (offset % 4096 === 0) yield;
  }
  return new Uint8Array(32).map((_, i) => state[i >> 2] >>> (24 - 8 * (i % 4)));
}

/** @param {bigint} n */
const truncate64 = (n) => BigInt.asUintN(64, n);

/** @type {(word: bigint, count: bigint) => bigint} */
const rotate64 = (word, count) => (word >> count) | truncate64(word << (64n - count));

/**
 * This is slow, and only Ed25519 uses it, on one block.
 * @param {Uint8Array} message
 */
export function computeSha512(message) {
  const padded = padMessage(message, 128);
  let state = INITIAL_512;
  for (let offset = 0; offset < padded.byteLength; offset += 128) {
    const w = Array.from({ length: 16 }, (_, i) => padded.getBigUint64(offset + 8 * i));
    for (let i = 16; i < 80; i++) {
      const x = w[i - 15], y = w[i - 2];
      w[i] = truncate64(w[i - 16] + (rotate64(x, 1n) ^ rotate64(x, 8n) ^ (x >> 7n)) + w[i - 7] + (rotate64(y, 19n) ^ rotate64(y, 61n) ^ (y >> 6n)));
    }
    const words = w.reduce(([a, b, c, d, e, f, g, h], word, i) => {
      const t1 = h + (rotate64(e, 14n) ^ rotate64(e, 18n) ^ rotate64(e, 41n)) + ((e & f) ^ (~e & g)) + CONSTANTS_512[i] + word;
      const t2 = (rotate64(a, 28n) ^ rotate64(a, 34n) ^ rotate64(a, 39n)) + ((a & b) ^ (a & c) ^ (b & c));
      return [truncate64(t1 + t2), a, b, c, truncate64(d + t1), e, f, g];
    }, state);
    state = state.map((word, i) => truncate64(word + words[i]));
  }
  return decodeHex(state.map((word) => word.toString(16).padStart(16, "0")).join(""));
}
