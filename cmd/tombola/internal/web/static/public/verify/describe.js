// Everything that the verifier says to a guest.

import { INCONCLUSIVE_CODES } from "./check.js";

/** @type {Record<import("./types.js").FindingCode, string>} */
const FINDING_SENTENCES = {
  "nonce-asked-twice": "The host tried to use your cut for a second deck.",
  "too-many-redeals": "The host tried to deal again more often than the rules allow.",
  "no-record": "The host sent no record of this round, so nothing could be checked.",
  "malformed": "The record of this round is damaged or false.",
  "bad-signature": "The host did not sign this record, so it proves nothing to others.",
  "opening-mismatch": "Tickets or cuts were changed after the deck was fixed.",
  "invalid-ticket": "A ticket in this round breaks the rules.",
  "unfair-pattern": "A prize has a pattern that is unfair, or is not what its name says.",
  "ticket-missing": "One of your tickets was left out of the draw.",
  "tickets-unbound": "It could not be checked that your tickets were fixed before the cut: your name changed, or other tickets have it too.",
  "draw-changed": "You were shown a different draw from the one on record.",
  "prizes-changed": "The prizes that you were shown are not the ones fixed before the cut.",
  "no-key": "The deck's key was not published, so the balls and winners could not be checked.",
  "key-mismatch": "The host published a false key for the deck.",
  "not-permutation": "The deck was rigged: a number is repeated or missing.",
  "wrong-ball": "A ball was called that was not the next one in the deck.",
  "wrong-winner": "The winners that were announced are not the ones that the balls give.",
};

/** @type {(count: number, noun: string) => string} */
const formatCount = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @param {import("./types.js").Finding} finding */
export const describeFinding = ({ code }) => FINDING_SENTENCES[code];

/**
 * The headline has the verdict, its main reason and any redeals. The details have the rest.
 * @param {import("./types.js").RoundResult} result
 * @returns {{headline: string, details: string[]}}
 */
export function describeResult({ status, findings, didCut, isUnshown, redealCount, method, digits, deckSize, phoneCount }) {
  const failures = findings.filter(({ code }) => !INCONCLUSIVE_CODES.includes(code));
  // In reverse, a missing key precedes a missing signature.
  const gaps = findings.filter((finding) => !failures.includes(finding)).reverse();
  const [reason, ...details] = [...failures, ...gaps].map(describeFinding);
  let cut = didCut ? "You cut this deck." : "You did not cut this deck.";
  if (method === "dice") cut = didCut ? "Dice cut this deck." : "Dice cut this deck, but this phone missed the roll.";
  const checked = `All ${formatCount(deckSize, "ball")} checked.`;
  let headline = { verified: `${cut} ${checked}`, unverified: `Not verified. ${reason}`, failed: `This round FAILED the check. ${reason}` }[status];

  if (status === "failed") {
    const isSigned = failures.some((finding) => finding.isSigned);
    details.push(isSigned ? "The host signed this record, so your receipt is evidence. Save it." : "This is what your phone saw. Save your receipt, and compare with other guests.");
  } else {
    if (status === "unverified" && method) details.push(gaps[0].code === "bad-signature" ? `${cut} ${checked}` : cut);
    if (method === "dice") details.push(`The dice showed ${digits}. Check that the room rolled that.`);
    if (method === "phones") details.push(`Cut by ${phoneCount ? formatCount(phoneCount, "phone") : "no phone"}.`);
    if (isUnshown) details.push("This phone cut the deck, but did not show the round. Check that the room played it.");
  }

  if (redealCount === 0) return { headline, details: [...details, "This phone saw no redeal."] };
  headline += ` ${formatCount(redealCount, "redeal")}.`;
  details.push(`${formatCount(redealCount, "deck")} that you cut ${redealCount === 1 ? "was" : "were"} dropped or never proved. ` +
    "A lost connection can cause a redeal, but a host can also use one to avoid a draw.");
  return { headline, details };
}
