// Reads a receipt file, and validates everything but its rounds.

import { MalformedError, parseContainer, parseText } from "../public/verify/parse.js";
import { runSync } from "../public/verify/task.js";

const MAX_RECEIPT_MIB = 64;
const RECEIPT_SCHEMA = { table: parseText, guest: parseText, rounds: [(/** @type {unknown} */ round) => round, 1000] };
const SAVE_ADVICE = "Choose the file from “Save my receipt” on your phone.";

/** Its message is for the user. */
export class ReceiptError extends Error {}

/**
 * @param {File} file
 * @returns {Promise<{table: string, guest: string, rounds: unknown[]}>}
 */
export async function readReceipt(file) {
  if (file.size > MAX_RECEIPT_MIB << 20) {
    throw new ReceiptError(`It has ${file.size.toLocaleString("en")} bytes, and a receipt has at most ${MAX_RECEIPT_MIB} MiB. ${SAVE_ADVICE}`);
  }
  const bytes = await file.arrayBuffer().catch(() => {
    throw new ReceiptError(`The browser could not read it. ${SAVE_ADVICE}`);
  });
  if (bytes.byteLength === 0) throw new ReceiptError(`It is empty. ${SAVE_ADVICE}`);
  let value;
  try {
    value = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes)); // the decoder drops a byte order mark
  } catch {
    throw new ReceiptError(`It is not complete JSON text, so it is not a receipt or was cut short. ${SAVE_ADVICE} For a transcript, use “tombola audit”.`);
  }
  const version = value?.tombola_receipt;
  if (!Number.isInteger(version) || version < 1) throw new ReceiptError(`It is not a Tombola receipt. ${SAVE_ADVICE}`);
  if (version !== 1) throw new ReceiptError(`It is a receipt of version ${version}, and this checker reads version 1. Get a newer checker.`);
  try {
    return runSync(parseContainer(RECEIPT_SCHEMA, value, "receipt"));
  } catch (error) {
    throw error instanceof MalformedError ? new ReceiptError(`It is damaged: ${error.message}.`) : error;
  }
}
