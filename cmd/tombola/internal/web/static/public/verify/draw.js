// What a phone computes during the cut.

import { hashNonce, hashStatement } from "./hashes.js";
import { parseDraw, parseHash } from "./parse.js";
import { runSync } from "./task.js";

export { MalformedError } from "./parse.js";

/**
 * Returns a validated, normalised copy of a draw statement, or throws MalformedError.
 * @param {unknown} value
 */
export const parseStatement = (value) => runSync(parseDraw(value));

/**
 * Returns the hexadecimal digest, or throws MalformedError.
 * @param {import("./types.js").DrawStatement} statement
 */
export const computeDigest = (statement) => runSync(hashStatement(parseStatement(statement)));

/** @param {string} digestHex */
export const formatCode = (digestHex) => digestHex.slice(0, 32).replace(/.{4}(?!$)/g, "$&-");

/** @param {string} nonceHex */
export const computeNonceCommitment = (nonceHex) => runSync(hashNonce(parseHash(nonceHex, "nonce")));
