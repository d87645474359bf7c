// The offline checker. checker.go inlines this module and its imports into one HTML file.

import { h } from "../public/dom.js";
import { formatCount } from "../public/format.js";
import { checkRound } from "../public/verify/check.js";
import { readReceipt, ReceiptError } from "./read.js";
import { renderRound, STATUS_STYLES } from "./round.js";

const output = h(".stack", { id: "output" });
const statusLine = h("div", { id: "status", role: "status" });

/** Identifies the latest file, so that the check of an earlier one stops. */
let latestCheckId = 0;

/** @type {(className: string, ...content: import("../public/dom.js").Content[]) => void} */
const showStatus = (className, ...content) => statusLine.replaceChildren(h("p.notice", { class: className }, content));

/** @param {File[]} files */
async function checkFiles(files) {
  if (files.length === 0) return;
  const checkId = ++latestCheckId;
  output.replaceChildren();
  if (files.length > 1) return showStatus("bad", `You gave ${files.length} files. Choose one receipt at a time.`);
  const [file] = files;
  showStatus("", "Reading ", h("bdi", file.name), "…");
  let receipt;
  try {
    receipt = await readReceipt(file);
  } catch (error) {
    if (!(error instanceof ReceiptError)) throw error;
    if (checkId === latestCheckId) showStatus("bad", h("b", h("bdi", file.name), " cannot be checked. "), error.message);
    return;
  }

  const results = [];
  for (const round of receipt.rounds) {
    if (checkId !== latestCheckId) return;
    showStatus("", `Checking round ${results.length + 1} of ${receipt.rounds.length}…`);
    results.push(await checkRound(round));
  }
  if (checkId !== latestCheckId) return;
  showSummary(results);
  const { table, guest, rounds } = receipt;
  output.append(h("h2", h("bdi", table || "Receipt"), guest && [": ", h("bdi", guest)]), ...results.map((result, i) => renderRound(rounds[i], result)));
}

/** @param {import("../public/verify/types.js").RoundResult[]} results */
function showSummary(results) {
  if (results.length === 0) return showStatus("", "This receipt has no rounds. Save it again after a round has ended.");
  const groups = Object.entries(STATUS_STYLES)
    .map(([status, style]) => ({ ...style, count: results.filter((result) => result.status === status).length }))
    .filter(({ count }) => count > 0);
  const redealCount = results.reduce((sum, result) => sum + result.redealCount, 0);
  const counts = groups.map(({ count, label }) => `${formatCount(count, "round")} ${label}`).join(", ");
  showStatus(groups[0].className, h("b", `${groups[0].symbol} ${counts}.`), redealCount > 0 && ` ${formatCount(redealCount, "redeal")}.`);
}

/** @param {{currentTarget: HTMLInputElement}} event */
function handleFileChange({ currentTarget: input }) {
  checkFiles(Array.from(input.files ?? []));
  input.value = ""; // so that the same file can be chosen again
}

document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  event.preventDefault();
  checkFiles(Array.from(event.dataTransfer?.files ?? []));
});

document.body.replaceChildren(h("main.stack",
  h("h1", "Check a bingo receipt"),
  h("p", "This page works out every ball and winner again from a Tombola receipt. It needs no network, and sends nothing anywhere."),
  h("label.empty.chooser", h("input.unseen", { type: "file", id: "receipt", onchange: handleFileChange }),
    h("span.button.primary", "Choose a receipt"), h("span", "or drop it on this page")),
  statusLine,
  output,
  h("p.muted", "A checker is as honest as its source. If you doubt a host, take it from another laptop or from a Tombola release."),
  location.protocol.startsWith("http") && h("p", h("a.button", { href: "?download" }, "Save this checker")),
));
