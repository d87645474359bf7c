// The Phones tab: guest access, the join policy and the guest list.
/** @import { Content } from "../public/dom.js" */
/** @import { GuestListener, Page } from "../types.js" */
/** @import { BingoState, Guest, Peer } from "./types.js" */
import { sendRequest } from "../public/api.js";
import { h, renderCheckbox, renderField, renderSelect, requestConfirmation } from "../public/dom.js";
import { formatCount } from "../public/format.js";

const TICKET_COUNT_OPTIONS = [1, 2, 3, 4, 5, 6].map((count) => [count, formatCount(count, "ticket")]);

/** @type {{name: string, code: string} | undefined} the transfer whose code is shown */
let transfer;

/**
 * Returns the guest URL that the host selected, or else the first. The selection is in
 * localStorage so that the projector's window shares it.
 * @param {GuestListener} listener
 * @returns {string}
 */
export function getGuestURL({ urls }) {
  const selectedURL = localStorage.getItem("guest-url");
  return urls.includes(selectedURL) ? selectedURL : urls[0];
}

/**
 * Renders url as a QR code.
 * @param {string} url
 * @returns {HTMLElement}
 */
export const renderQRCode = (url) => h("img.qr", { src: `/api/qr.svg?text=${encodeURIComponent(url)}`, alt: `A QR code for ${url}` });

/**
 * Removes "http://" and a trailing slash from url, which a guest need not type.
 * @param {string} url
 * @returns {string}
 */
export const shortenURL = (url) => url.replace(/^http:\/\/|\/$/g, "");

/**
 * Renders the button that toggles guest access.
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderGuestAccessButton(page) {
  const isEnabled = page.node.guest_listener.open;
  return h("button", { id: "guest-access", class: !isEnabled && "primary", onclick: () => sendRequest("/api/guest-access", { open: !isEnabled }) },
    isEnabled ? "Shut all phones out" : "Let phones in");
}

/**
 * Renders the address at which phones reach this node, and a choice if it has several.
 * @param {Page} page
 * @param {boolean} hasQRCode
 * @returns {Content}
 */
export function renderGuestAddress(page, hasQRCode) {
  const { urls } = page.node.guest_listener;
  const url = getGuestURL(page.node.guest_listener);
  /** Stores the selected guest URL. @type {(event: Event) => void} */
  const selectURL = (event) => {
    localStorage.setItem("guest-url", event.currentTarget.value);
    page.render();
  };
  return [
    h(".row", hasQRCode && renderQRCode(url), h(".grow", h("p", "On this laptop’s Wi-Fi, scan the code or type"), h("p.address", shortenURL(url)))),
    url.includes("//127.") && h("p.notice", "This address works on this laptop only. Connect it to the Wi-Fi that the phones use."),
    urls.length > 1 && renderField("This laptop is on several networks",
      renderSelect({ onchange: selectURL }, urls.map((option) => [option, shortenURL(option)]), url), "If phones cannot connect, try another address."),
  ];
}

/**
 * Renders the Phones tab.
 * @param {Page} page
 * @returns {HTMLElement}
 */
export function renderGuestsTab(page) {
  /** @type {BingoState} */
  const state = page.table.state;
  return h(".columns", renderGuestAccess(state, page), h(".stack",
    h("section.card.stack", { id: "guests" },
      h("h2", formatCount(state.guests.length, "guest")),
      transfer && renderTransferCode(page),
      state.guests.length === 0 ? h("p.empty", state.peers.length > 0 ? "Nobody has joined at this laptop yet." : "Nobody has joined yet.") : h("p.muted", "Changes count from the next round."),
      !state.replicated && !state.hosting && h("p.muted", "Until this laptop plays a round, no other knows its guests or its paper tickets."),
      renderGuestList(state.guests, page)),
    state.peers.map((peer) => renderPeer(peer, page))));
}

/**
 * Renders guests in the order of their names.
 * @param {Guest[]} guests
 * @param {Page} page
 * @returns {HTMLElement}
 */
const renderGuestList = (guests, page) =>
  h("ul.rows", [...guests].sort((a, b) => a.name.localeCompare(b.name)).map((guest) => renderGuestRow(guest, page)));

/**
 * Formats who deals another seat's tickets.
 * @param {Peer} peer
 * @returns {string}
 */
function formatCustody({ nick, absent, custodian, suspended }) {
  if (!absent) return `${nick}’s laptop deals their tickets. If it goes, another takes over.`;
  if (!custodian) return `${nick}’s laptop has gone, so the host’s deals their tickets.`;
  return suspended ? `${nick}’s laptop has gone, and you have left their tickets out.` : `${nick}’s laptop has gone, so this one deals their tickets.`;
}

/**
 * Renders another seat's guests and paper tickets.
 * @param {Peer} peer
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderPeer(peer, page) {
  return h("section.card.stack.peer", { key: peer.id },
    h("h2", `From ${peer.nick}’s laptop: ${formatCount(peer.guests.length, "guest")}`, peer.sold > 0 && ` and ${formatCount(peer.sold, "paper ticket")}`),
    h("p.muted", formatCustody(peer)),
    renderGuestList(peer.guests, page),
    peer.absent && peer.custodian && h("", h("button.suspend", { onclick: () => page.postAction("suspend", { id: peer.id, suspended: !peer.suspended }) },
      peer.suspended ? "Deal their tickets again" : "Leave all their tickets out")));
}

/**
 * Renders what the host must do for absent seats' guests, or returns false if nothing.
 * @param {Page} page
 * @returns {HTMLElement | false}
 */
export function renderCustodyNotice(page) {
  /** @type {BingoState} */
  const { peers, excess, ended } = page.table.state;
  const strandedPeer = !page.node.guest_listener.open && peers.find((peer) => peer.absent && peer.custodian && !peer.suspended && peer.guests.length > 0);
  if (ended || !(excess > 0 || strandedPeer)) return false;
  return h("p.notice", { id: "custody", role: "status" }, excess > 0
    ? `The laptops together have ${excess} more tickets than one laptop can deal when the others have gone. Take some out under Phones or Paper.`
    : `${strandedPeer.nick}’s laptop has gone. Its guests are still dealt in. Let phones in, under Phones, so that they can see their tickets.`);
}

/**
 * Renders the guest URL and the controls of the join policy.
 * @param {BingoState} state
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderGuestAccess(state, page) {
  const isEnabled = page.node.guest_listener.open;
  /** Posts the join policy with changes applied. @type {(changes: {each?: number, locked?: boolean}) => Promise<any>} */
  const updateJoinPolicy = (changes) => page.postAction("join-policy", { max_guest_tickets: state.max_guest_tickets, locked: state.locked, ...changes });
  return h("section.card.stack",
    h("h2", isEnabled ? "Phones can join" : "Phones are shut out"),
    isEnabled ? renderGuestAddress(page, !transfer) : h("p", "Once you let them in, anyone on this Wi-Fi can take tickets and see the calls. They can reach nothing else."),
    renderField("A new guest may take up to",
      renderSelect({ id: "max-guest-tickets", key: state.max_guest_tickets, onchange: (event) => updateJoinPolicy({ max_guest_tickets: Number(event.currentTarget.value) }) }, TICKET_COUNT_OPTIONS, state.max_guest_tickets)),
    renderCheckbox("Take no new guests", { id: "locked", key: String(state.locked), checked: state.locked, onchange: (event) => updateJoinPolicy({ locked: event.currentTarget.checked }) }),
    renderGuestAccessButton(page));
}

/**
 * Requests and shows a code that transfers a guest to another device.
 * @param {Guest} guest
 * @param {Page} page
 * @returns {Promise<void>}
 */
async function startTransfer({ name, key = name }, page) {
  const code = await page.postAction("transfer", { name: key });
  transfer = code && { name, code };
  page.render();
  document.getElementById("moving")?.scrollIntoView({ block: "nearest" });
}

/**
 * Removes a guest, after confirmation.
 * @param {Guest} guest
 * @param {Page} page
 * @returns {Promise<void>}
 */
async function removeGuest({ name, key = name }, page) {
  const detail = "Tickets that are already dealt stay in this round. Whoever takes the name later gets none of them, and no prize.";
  const isConfirmed = await requestConfirmation(`Remove ${name}?`, detail, "Yes, remove");
  if (isConfirmed) await page.postAction("tickets", { name: key, tickets: 0 });
}

/**
 * Renders one guest with controls to change the ticket count, transfer and remove.
 * @param {Guest} guest
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderGuestRow(guest, page) {
  const { name, tickets, key = name } = guest;
  return h("li", { key: name },
    h("b.grow", name),
    renderSelect({
      key: tickets, "aria-label": `Tickets for ${name}`,
      onchange: (event) => page.postAction("tickets", { name: key, tickets: Number(event.currentTarget.value) }),
    }, TICKET_COUNT_OPTIONS, tickets),
    h("button.quiet.move", { "aria-label": `Move ${name} to another phone`, onclick: () => startTransfer(guest, page) }, "New phone"),
    h("button.quiet.remove", { "aria-label": `Remove ${name}`, onclick: () => removeGuest(guest, page) }, "Remove"));
}

/**
 * Renders the current transfer's code, as a QR code and as digits.
 * @param {Page} page
 * @returns {HTMLElement}
 */
function renderTransferCode(page) {
  /** Hides the code. @type {() => void} */
  const dismissTransfer = () => {
    transfer = undefined;
    page.render();
  };
  return h(".notice.row", { id: "moving" },
    renderQRCode(`${getGuestURL(page.node.guest_listener)}#${transfer.code}`),
    h(".grow.stack",
      h("p", `Scan this with ${transfer.name}’s new phone, or type the code into its page, within ten minutes.`),
      h("p.address", { id: "code" }, transfer.code.replace(/.../, "$& ")),
      h("", h("button", { onclick: dismissTransfer }, "Done"))));
}
