// Saves a table's rounds as a receipt; see docs/receipts.md.
/** @import { Receipt } from "../verify/types.js" */
/** @import { RoundLog } from "./log.js" */
import { h, showToast } from "../dom.js";
import { isHostUnreachable, isLive } from "./check_queue.js";
import { buildSeen, computeLogVersion, listLogFindings } from "./log.js";
import { buildReceiptRound } from "./round_check.js";
import { loadCheck, logsByKey } from "./store.js";

const MAX_ROUNDS = 1000;
const OBJECT_URL_TTL_MS = 60000;

/**
 * Reports whether a receipt includes log. A round that is going well has no record yet, so it
 * would only make an honest host's receipt unverified.
 * @param {RoundLog} log
 * @returns {boolean}
 */
export const isInReceipt = (log) => log.hasCut && (!isLive(log) || isHostUnreachable() || listLogFindings(log).length > 0);

/**
 * Builds the receipt of one table.
 * @param {string} series
 * @returns {Promise<Receipt>}
 */
async function buildReceipt(series) {
  const logs = [...logsByKey.values()].filter((log) => log.series === series && isInReceipt(log)).sort((a, b) => a.round - b.round).slice(-MAX_ROUNDS);
  const rounds = [];
  for (const log of logs) {
    const { check, response } = await loadCheck(log.key);
    rounds.push(buildReceiptRound(log, check?.logVersion >= computeLogVersion(log) ? check.seen : buildSeen(log.views[0], log.holdings), response));
  }
  const named = logs.filter((log) => log.guestName).at(-1);
  return { tombola_receipt: 1, table: named?.tableName ?? "", guest: named?.guestName ?? "", rounds };
}

/**
 * Downloads the receipt of one table.
 * @param {string} series
 * @returns {Promise<void>}
 */
export async function saveReceipt(series) {
  const receipt = await buildReceipt(series).catch(() => undefined);
  if (!receipt) return showToast("This phone could not read its records. Reload the page, and try again.");
  const href = URL.createObjectURL(new Blob([JSON.stringify(receipt)], { type: "application/json" }));
  const name = ["receipt", receipt.table, receipt.guest].join(" ").trim().replace(/[^\p{L}\p{N}]+/gu, "-");
  h("a", { href, download: `${name}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_TTL_MS);
}
