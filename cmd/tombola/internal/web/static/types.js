// Types that all games share: the JSON that the server sends to the operator's page, and the
// interface between that page and a game's module. Only JSDoc comments import this file.
/** @import { Content } from "./public/dom.js" */

/**
 * The event "node".
 * @typedef {object} NodeState
 * @property {string} nick
 * @property {string[]} games
 * @property {Flags} flags
 * @property {Listing[]} tables
 * @property {GuestListener} guest_listener
 * @property {{address: string, error: string}} relay a watcher's; address is empty if it relays to no seat
 */

/** @typedef {Record<string, string>} Flags the command line's flags, by name */
/** @typedef {{open: boolean, urls: string[]}} GuestListener urls is never empty */
/** @typedef {{id: string, name: string, code: string, game: string, opener: string, free: number, over: boolean}} Listing */
/** @typedef {{seat: number, nick: string, role: string, may_call: boolean, standing: string, holder: string, fingerprint: string}} Player */
/** @typedef {{nick: string, round: number, reason: string, detail: string}} Conviction */
/** @typedef {{nick: string, holder: string, fingerprint: string, needs_approval: boolean}} Application */
/** @typedef {{nick: string, reason: string, attempts: number}} Refusal */
/** @typedef {{round: number, seats: string[], joined: string[], left: string[], removed: string[], forced: boolean, rules?: string}} MembershipChange */
/** @typedef {{round: number, balls?: number[]}} AbandonedRound balls is set only at bingo */
/** @typedef {{round: number, text: string, isWarning: boolean}} TimelineEntry */
/** @typedef {"connected" | "awaiting-sync" | "out-of-contact"} Connectivity */

/**
 * The event "table", which is null in the lobby.
 * @typedef {object} TableState
 * @property {string} id
 * @property {string} name
 * @property {string} code
 * @property {string} game
 * @property {string} assurance a description of the table's guarantees
 * @property {string} nick empty for a watcher
 * @property {boolean} auto whether the seat plays automatically
 * @property {Player[]} players
 * @property {Conviction[]} convicted
 * @property {number} free the number of free seats
 * @property {boolean} closed whether the table has its first roster
 * @property {boolean} early whether this node may begin with free seats
 * @property {number} round 1-based
 * @property {number} rounds the maximum number of rounds
 * @property {{for: string, from: string[] | null}} waiting what the table needs, and from whom
 * @property {Connectivity} connectivity
 * @property {boolean} done
 * @property {string} outcome set when done
 * @property {string} error why this node stopped playing
 * @property {any} state the game's own state
 * @property {boolean} owner whether this node has the opener's powers
 * @property {Application[]} applicants
 * @property {Refusal[]} refusals the latest applicants that an admission rule refused; empty unless owner
 * @property {MembershipChange[]} changes oldest first
 * @property {string[] | null} missing the unreachable seats, if this node may force a successor
 * @property {boolean} applying whether this node waits for a seat
 * @property {boolean} needs_consent whether this seat plays only after the user consents to the roster
 * @property {string} [forced_by] the owner's nick, if the consent is to its forced successor
 * @property {boolean} ending whether this node has requested the end
 * @property {boolean} leaving whether this node has requested to leave
 * @property {boolean} removed whether the opener has removed or refused this node
 * @property {boolean} called_off
 */

/** @typedef {{round: number, status: string, reason?: string, convicted: Conviction[] | null, absent: string[] | null}} Verdict */

/**
 * The response of /api/audit.
 * @typedef {object} AuditResult
 * @property {string} status
 * @property {string} [reason]
 * @property {string} [code] equal for two transcripts with the same verdicts
 * @property {number} messages the number of messages
 * @property {number} [protocol]
 * @property {string[]} [warnings]
 * @property {string[]} [other_rosters]
 * @property {string} name
 * @property {string} game
 * @property {string} assurance
 * @property {{summary: string, verdict: Verdict}[]} rounds
 * @property {MembershipChange[]} changes
 */

/**
 * The context that every view of the operator's page receives.
 * @typedef {object} Page
 * @property {Record<string, GameModule>} games
 * @property {NodeState} node
 * @property {TableState | null} table
 * @property {boolean} isOffline
 * @property {string} tabId the URL's fragment
 * @property {() => void} render renders the whole page again
 * @property {(name: string, body?: object) => Promise<any>} postAction resolves to the response
 *   of a game's action, or to undefined after showing the error
 */

/** @typedef {{id: string, title: string, render: (page: Page) => Content}} Tab */

/**
 * The exports of games/NAME.js.
 * @typedef {object} GameModule
 * @property {string} title
 * @property {string} description
 * @property {boolean} [allowsWitnesses]
 * @property {boolean} [hasFixedSeats]
 * @property {string} [seatChangeTime]
 * @property {boolean} [rendersSeating]
 * @property {(flags: Flags) => Content} renderFormFields
 * @property {(state: any, page: Page) => Content} renderGame
 * @property {(verdict: any) => Content} [renderVerdict]
 * @property {(state: any, page: Page) => Tab[]} [listTableTabs]
 * @property {Tab[]} [lobbyTabs]
 * @property {Record<string, (state: any, page: Page) => Content>} [fullWindowViews]
 */

export {};
