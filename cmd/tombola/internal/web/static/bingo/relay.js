// A watcher's Phones tab: it serves its own copy of the guests' page, for a seat that the operator names.
/** @import { Page } from "../types.js" */
import { sendRequest } from "../public/api.js";
import { createSubmitHandler, h, renderField } from "../public/dom.js";
import { formatSentence } from "../public/format.js";
import { renderGuestAccessButton, renderGuestAddress, shortenURL } from "./guests.js";

/**
 * Renders the Phones tab of a watcher.
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderRelayTab(page) {
  const { address, error } = page.node.relay;
  const isEnabled = page.node.guest_listener.open;
  /** Sets the seat's address, or with "" stops the relay. @type {(address: string) => Promise<any>} */
  const setRelay = (address) => sendRequest("/api/relay", { address });
  return h(".columns",
    h("section.card.stack", { id: "relay" },
      h("h2", "Serve the page for a seat"),
      h("p", "A guest who distrusts the host’s copy of the page can take this laptop’s. The tickets and calls still come from the seat that you name."),
      address
        ? [
          h("p", "Guests are passed on to ", h("b", { id: "relay-target" }, shortenURL(address)), "."),
          error && h("p.notice", { role: "alert" }, formatSentence(error)),
          h("", h("button", { id: "stop-relay", onclick: () => setRelay("") }, "Stop, or change the address")),
        ]
        : h("form.stack", { onsubmit: createSubmitHandler((values) => setRelay(values.address)) },
          renderField("That seat’s address for phones", h("input", { name: "address", required: true, placeholder: "192.168.1.20:8081", autocomplete: "off", spellcheck: "false" }),
            "It is under the QR code on the host’s screen."),
          h("", h("button.primary", { type: "submit" }, "Pass guests on")))),
    h("section.card.stack",
      h("h2", isEnabled ? "Phones can connect" : "Phones are shut out"),
      isEnabled ? renderGuestAddress(page, true) : h("p", "Once you let them in, anyone on this Wi-Fi can get the guests’ page and the receipt checker from this laptop."),
      h("", renderGuestAccessButton(page))));
}
