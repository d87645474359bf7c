// The JSON of docs/receipts.md, as parse.js returns it. On input, an empty value may also be
// null or absent. Hashes, nonces and keys are hexadecimal.

/** @typedef {{rules: "classic" | "75" | "90", deck: number}} Format */
/** @typedef {{name: string, masks: number[], numbers_in_row: number}} Pattern */
/** @typedef {{pattern: Pattern, award: string, jackpot: string, jackpot_calls: number}} Prize */
/** @typedef {{guest: string, numbers: number[], home_seat: string}} Ticket */
/** @typedef {{guest: string, commitment: string}} Phone */
/** @typedef {{id: string, nick: string, tickets: number, commitment: string, phones: Phone[]}} Seat */
/** @typedef {{cut: string, tickets: Ticket[], nonces: string[]}} Opening */
/** @typedef {{ball: number, tickets: number[]}} Win */

/**
 * @typedef {{series: string, round: number, ballot: number, format: Format, method: "phones" | "dice",
 *   begin: string, deal: string, key: string, cards: string, prizes: Prize[], seats: Seat[]}} DrawStatement
 */

/**
 * @typedef {{draw: DrawStatement, digits: string, openings: Opening[], secret: string | null,
 *   balls: number[], wins: Win[]}} DrawRecord
 */

/** @typedef {{seat: string, guest: string, tickets: number[][], signature: string}} Attestation */

/**
 * What the phone showed. An empty field was not shown.
 * @typedef {{code?: string, digits?: string, prizes?: Prize[], tickets?: number[][], balls?: number[],
 *   wins?: (Win & {prize: number})[]}} Seen
 */

/** @typedef {{digest: string, nonce?: string | null}} Reveal */
/** @typedef {{digest: string, reason: "nonce-asked-twice" | "too-many-redeals"}} Refusal */

/**
 * @typedef {{series: string, round: number, record: DrawRecord | null, attestation: Attestation | null,
 *   seen: Seen, reveals: Reveal[], refusals: Refusal[]}} ReceiptRound
 */

/** @typedef {{tombola_receipt: 1, table: string, guest: string, rounds: ReceiptRound[]}} Receipt */

/**
 * @typedef {Refusal["reason"] | "no-record" | "malformed" | "bad-signature" | "opening-mismatch" |
 *   "invalid-ticket" | "unfair-pattern" | "ticket-missing" | "tickets-unbound" | "draw-changed" | "prizes-changed" |
 *   "no-key" | "key-mismatch" | "not-permutation" | "wrong-ball" | "wrong-winner"} FindingCode
 */

/**
 * A signed finding is evidence against the attestation's seat. detail is technical.
 * @typedef {{code: FindingCode, isSigned: boolean, detail: string}} Finding
 */

/**
 * The fields from method on are empty or 0 without a well-formed record.
 * @typedef {{status: "verified" | "unverified" | "failed", findings: Finding[], didCut: boolean, isUnshown: boolean,
 *   redealCount: number, method: "phones" | "dice" | "", code: string, digits: string, deckSize: number,
 *   phoneCount: number}} RoundResult
 */

/** @template T @typedef {Generator<void, T, void>} Task see task.js */

export {};
