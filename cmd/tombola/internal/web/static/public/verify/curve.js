// edwards25519, with ristretto255 (RFC 9496) and Ed25519 verification (RFC 8032). All inputs are
// public, so nothing runs in constant time.

import { concatBytes, decodeLittleEndian, encodeHex, encodeLittleEndian } from "./encoding.js";
import { computeSha512 } from "./sha2.js";

/**
 * Extended coordinates X, Y, Z and T. They are partly reduced, and may be negative.
 * @typedef {[bigint, bigint, bigint, bigint]} Point
 */

const P = 2n ** 255n - 19n;
const LOW_255_BITS = 2n ** 255n - 1n;
const D = 37095705934669439343138083508754565189542113879843219016388785533085940283555n;
const SQRT_M1 = 19681161376707505956807079304988542015446066515923890162744021073123829784752n;

export const GROUP_ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;

/** @param {bigint} n */
const reduce = (n) => ((n % P) + P) % P;

/** @type {(a: bigint, b: bigint) => bigint} */
const mul = (a, b) => (a * b) % P;

/** @param {bigint} n */
const isNegative = (n) => reduce(n) % 2n === 1n;

/** @param {bigint} n */
const abs = (n) => reduce(isNegative(n) ? -n : n);

/**
 * Returns x^(2^count - 1).
 * @type {(x: bigint, count: number) => bigint}
 */
function raiseToOnes(x, count) {
  if (count === 1) return x;
  const half = raiseToOnes(x, count >> 1);
  let power = half;
  for (let i = count >> 1; i > 0; i--) power = mul(power, power);
  power = mul(power, half);
  return count % 2 === 0 ? power : mul(mul(power, power), x);
}

/** @param {bigint} x */
const raiseToP58 = (x) => mul(raiseToOnes(x, 250) ** 4n, x); // x^((P - 5) / 8)

/**
 * Returns the non-negative square root of u/v, or null if there is none.
 * @param {bigint} u
 * @param {bigint} v
 */
function computeSqrtRatio(u, v) {
  const v3 = mul(v * v, v);
  const root = mul(u * v3, raiseToP58(mul(u * v3, v3 * v)));
  const square = mul(v * root, root);
  if (reduce(square - u) === 0n) return abs(root);
  return reduce(square + u) === 0n ? abs(root * SQRT_M1) : null;
}

const INVSQRT_A_MINUS_D = computeSqrtRatio(1n, -1n - D) ?? 0n;

/** @type {Point} */
export const IDENTITY = [0n, 1n, 1n, 0n];

/** @type {(p: Point, q: Point) => Point} */
export const addPoints = ([x1, y1, z1, t1], [x2, y2, z2, t2]) => {
  const a = mul(y1 - x1, y2 - x2), b = mul(y1 + x1, y2 + x2);
  const c = mul(mul(t1, t2), 2n * D), d = mul(z1, z2 + z2);
  const e = b - a, f = d - c, g = d + c, h = b + a;
  return [mul(e, f), mul(g, h), mul(f, g), mul(e, h)];
};

/**
 * Returns 2^count times a point. Doubling does not read T, so only the last step computes it.
 * @type {(p: Point, count: number) => Point}
 */
const doublePoint = ([x, y, z], count) => {
  let e = 0n, h = 0n;
  for (let i = 0; i < count; i++) {
    const a = mul(x, x), b = mul(y, y), g = a - b, f = mul(z, z + z) + g;
    e = -mul(x, y + y);
    h = a + b;
    x = mul(e, f), y = mul(g, h), z = mul(f, g);
  }
  return [x, y, z, mul(e, h)];
};

/** @type {(p: Point) => Point} */
export const negatePoint = ([x, y, z, t]) => [-x, y, z, -t];

/** @type {(point: Point, scalar: bigint) => Point} */
export function multiplyPoint(point, scalar) {
  const multiples = [IDENTITY, point];
  while (multiples.length < 16) multiples.push(addPoints(multiples[multiples.length - 1], point));
  return [...scalar.toString(16)].reduce((sum, digit) => addPoints(doublePoint(sum, 4), multiples[parseInt(digit, 16)]), IDENTITY);
}

/**
 * Like Go, this accepts a y that is not reduced, and a sign bit on x = 0.
 * @param {Uint8Array} bytes
 * @returns {Point | null}
 */
function decodeEdwards(bytes) {
  const y = decodeLittleEndian(bytes) & LOW_255_BITS;
  const root = computeSqrtRatio(y * y - 1n, mul(D, y * y) + 1n);
  if (root === null) return null;
  const x = bytes[31] >> 7 ? -root : root;
  return [x, y, 1n, mul(x, y)];
}

/** @param {Point} point */
function encodeEdwards([x, y, z]) {
  const zInverse = mul(raiseToP58(z) ** 8n, z ** 3n); // z^(P - 2)
  return encodeLittleEndian(reduce(y * zInverse) | (isNegative(x * zInverse) ? 1n << 255n : 0n));
}

/** The point with y = 4/5 and a non-negative x. */
export const GENERATOR = /** @type {Point} */ (decodeEdwards(new Uint8Array(32).fill(0x66).fill(0x58, 0, 1)));

/**
 * @param {Uint8Array} bytes 32 bytes
 * @returns {Point | null} null for an invalid encoding
 */
export function decodeRistretto(bytes) {
  const s = decodeLittleEndian(bytes);
  if (s >= P || isNegative(s)) return null;
  const u1 = 1n - mul(s, s), u2 = 2n - u1;
  const v = -mul(D * u1, u1) - mul(u2, u2);
  const invSqrt = computeSqrtRatio(1n, mul(v * u2, u2));
  if (invSqrt === null) return null;
  const denX = mul(invSqrt, u2);
  const x = abs(2n * s * denX), y = mul(u1 * invSqrt, denX * v), t = mul(x, y);
  return isNegative(t) || y === 0n ? null : [x, y, 1n, t];
}

/** @param {Point} point */
export function encodeRistretto([x, y, z, t]) {
  const u1 = mul(z + y, z - y), u2 = mul(x, y);
  const invSqrt = computeSqrtRatio(1n, mul(u1 * u2, u2)) ?? 0n; // null for the identity
  const den1 = mul(invSqrt, u1), den2 = mul(invSqrt, u2);
  const zInverse = mul(den1 * den2, t);
  const isRotated = isNegative(t * zInverse);
  if (isRotated) [x, y] = [mul(y, SQRT_M1), mul(x, SQRT_M1)];
  if (isNegative(x * zInverse)) y = -y;
  return encodeLittleEndian(abs((isRotated ? den1 * INVSQRT_A_MINUS_D : den2) * (z - y)));
}

/**
 * Accepts the same signatures as Go's crypto/ed25519.
 * @param {Uint8Array} publicKey 32 bytes
 * @param {Uint8Array} message
 * @param {Uint8Array} signature
 */
export function verifyEd25519(publicKey, message, signature) {
  const keyPoint = decodeEdwards(publicKey);
  if (keyPoint === null || signature.length !== 64) return false;
  const r = signature.subarray(0, 32), s = decodeLittleEndian(signature.subarray(32));
  if (s >= GROUP_ORDER) return false;
  const k = decodeLittleEndian(computeSha512(concatBytes([r, publicKey, message]))) % GROUP_ORDER;
  const expectedR = addPoints(multiplyPoint(GENERATOR, s), multiplyPoint(negatePoint(keyPoint), k));
  return encodeHex(encodeEdwards(expectedR)) === encodeHex(r);
}
