// Byte encodings. The decoders expect input that parse.js has validated.

const textEncoder = new TextEncoder();

/** @param {string} text */
export const encodeUtf8 = (text) => textEncoder.encode(text);

/** @param {Uint8Array} bytes */
export const encodeHex = (bytes) => bytes.reduce((hex, byte) => hex + byte.toString(16).padStart(2, "0"), "");

/** @param {string} hex */
export function decodeHex(hex) {
  const bytes = new Uint8Array(hex.length / 2);
  for (let i = 0; i < bytes.length; i++) bytes[i] = parseInt(hex.slice(2 * i, 2 * i + 2), 16);
  return bytes;
}

/** @param {string} base64 */
export function decodeBase64(base64) {
  const text = atob(base64);
  return new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
}

/** @param {number} n */
export const encodeUint32 = (n) => Uint8Array.of(n >>> 24, n >>> 16, n >>> 8, n);

/** @param {Uint8Array} bytes */
export const decodeLittleEndian = (bytes) => BigInt("0x" + encodeHex(bytes.slice().reverse()));

/** @param {bigint} n below 2^256 */
export const encodeLittleEndian = (n) => decodeHex(n.toString(16).padStart(64, "0")).reverse();

/** @param {Uint8Array[]} parts */
export function concatBytes(parts) {
  const bytes = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    bytes.set(part, offset);
    offset += part.length;
  }
  return bytes;
}

/**
 * Encodes deterministic CBOR.
 * @param {unknown} root a 32-bit unsigned integer, a string, a Uint8Array, an array, or an
 *   object with integer keys, whose undefined fields are omitted
 * @returns {import("./types.js").Task<Uint8Array>}
 */
export function* encodeCbor(root) {
  let buffer = new Uint8Array(256);
  let length = 0;

  /** @type {(majorType: number, argument: number, payloadLength?: number) => void} */
  const writeHead = (majorType, argument, payloadLength = 0) => {
    if (length + 5 + payloadLength > buffer.length) buffer = concatBytes([buffer, new Uint8Array(buffer.length + payloadLength)]);
    const size = argument < 24 ? 0 : argument < 0x100 ? 1 : argument < 0x10000 ? 2 : 4;
    buffer[length++] = (majorType << 5) | (size === 0 ? argument : 24 + (size >> 1));
    for (let i = size - 1; i >= 0; i--) buffer[length++] = argument >>> (8 * i);
  };

  /** @type {(majorType: number, bytes: Uint8Array) => void} */
  const writeString = (majorType, bytes) => {
    writeHead(majorType, bytes.length, bytes.length);
    buffer.set(bytes, length);
    length += bytes.length;
  };

  /** @type {(values: any[]) => import("./types.js").Task<void>} */
  const writeValues = function* (values) {
    for (const value of values) {
      if (typeof value === "number") writeHead(0, value);
      else if (value instanceof Uint8Array) writeString(2, value);
      else if (typeof value === "string") writeString(3, encodeUtf8(value));
      else if (Array.isArray(value)) {
        writeHead(4, value.length);
        yield* writeValues(value);
      } else {
        // Object.entries lists integer keys in ascending order.
        const entries = Object.entries(value).filter(([, field]) => field !== undefined);
        writeHead(5, entries.length);
        yield* writeValues(entries.flatMap(([key, field]) => [Number(key), field]));
      }
    }
    yield;
  };

  yield* writeValues([root]);
  return buffer.subarray(0, length);
}
