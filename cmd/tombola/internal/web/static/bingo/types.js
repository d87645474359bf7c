// The JSON that the server sends for bingo. Only JSDoc comments import this file.
/** @import { AbandonedRound, MembershipChange, Verdict } from "../types.js" */

/** @typedef {number[]} Ticket the cells in row-major order; 0 is a blank or the free cell */

/**
 * A winning pattern. With neither masks nor numbers_in_row, it is the whole ticket.
 * @typedef {object} Pattern
 * @property {string} name
 * @property {number[]} [masks] alternative bit masks of cell indexes
 * @property {number} [numbers_in_row] how many numbers of any one row must be marked
 */

/** @typedef {{pattern: Pattern, award?: string, jackpot?: string, jackpot_calls?: number}} PrizeDraft a prize of a round that has not started */
/** @typedef {{ball: number, winners: string[], tickets: number[]}} PrizeWin ball is the 1-based index of the winning call, or 0 */
/** @typedef {{ticket: number, name: string, convicted?: boolean}} PassOver */
/**
 * A prize and its award. deck_win is set after a pass-over or a cancellation.
 * @typedef {PrizeDraft & PrizeWin & {index: number, has_jackpot?: boolean, passed_over?: PassOver[], deck_win?: PrizeWin}} Prize
 */
/** @typedef {{round: number, prizes: Prize[], dropped: number, failure_reason: string, cancel_reason: string}} RoundResult dropped counts abandoned deals */
/** @typedef {{rules: "75" | "90" | "classic", deck: number, columns: number}} Layout */
/** @typedef {{name: string, tickets: number, key?: string}} Guest key identifies another seat's guest in an action */
/** @typedef {{nick: string, urls: string[]}} Fallback another seat at which a phone can continue */

/**
 * Another seat's guests and paper tickets.
 * @typedef {object} Peer
 * @property {string} id
 * @property {string} nick
 * @property {Guest[]} guests
 * @property {number} sold
 * @property {boolean} absent
 * @property {boolean} custodian whether this seat deals for absent ones
 * @property {boolean} suspended whether it omits this one's tickets
 */

/**
 * @typedef {object} Win
 * @property {number} round
 * @property {string} pattern
 * @property {string} award
 * @property {number} ball the 1-based index of the winning call
 * @property {number} number the number on that ball
 * @property {number} shared the number of other winners
 */

/**
 * The result of a guest's press of the Bingo button.
 * @typedef {object} Claim
 * @property {string} name
 * @property {number} ball the number of calls when it was made
 * @property {boolean} valid whether the guest won on the last ball
 * @property {string} won the pattern of the guest's latest prize in the round, if any
 */

/**
 * The audience cut of a round.
 * @typedef {object} Cut
 * @property {"phones" | "dice" | "none"} method the table's, until the round has a code
 * @property {string} code the draw code, once the deal is final or its dice are due
 * @property {string} digits of the roll
 * @property {number} guests how many phones cut the deck
 * @property {number} redeals
 * @property {boolean} due whether the dice are due
 * @property {boolean} keyed whether the deck's key is published
 */

/**
 * The state of the current round, which both the operator and the guests receive.
 * @typedef {object} Board
 * @property {"75" | "90" | "classic"} rules
 * @property {number} deck the number of balls
 * @property {number} columns of a ticket
 * @property {number} round 0 before the first round
 * @property {"waiting" | "dealing" | "playing" | "over"} phase
 * @property {number[]} balls the called numbers, in order
 * @property {Prize[]} prizes
 * @property {number} open_prize the index of the prize that is being played for, or -1
 * @property {number[]} last_ball_prizes the indexes of the prizes that were won on the last ball
 * @property {boolean} held whether those have yet to be revealed
 * @property {boolean} closable whether the round needs no further ball, and waits to be closed
 * @property {string} cancel_reason
 * @property {string} failure_reason why the round is void or forked
 * @property {boolean} ended whether no round will follow
 * @property {AbandonedRound[]} abandoned
 * @property {Cut} cut
 */

/**
 * @typedef {object} OperatorFields
 * @property {boolean} hosted whether the table has a host
 * @property {boolean} hosting whether this seat starts rounds and calls balls
 * @property {number} next the round that can be started, or 0
 * @property {boolean} pending whether a command awaits execution
 * @property {boolean} timed whether the auto-call timer runs
 * @property {number} seconds the auto-call interval
 * @property {number} pace the charter's interval, in seconds
 * @property {number} repeats incremented for each request to repeat the last call
 * @property {Claim[]} claims the round's claims that are not dismissed
 * @property {boolean} holds whether this seat holds winners
 * @property {Layout & {title: string, pending: boolean}} upcoming the next round's format; pending until the seats agree on it
 * @property {Pattern[]} patterns of the next round's format
 * @property {PrizeDraft[]} default_prizes the default prizes
 * @property {RoundResult[]} results
 * @property {Ticket | null} winning a ticket that won on the last ball
 * @property {number[] | null} winning_cells the indexes of the cells with which it won
 * @property {Ticket[]} own the seat's own tickets
 * @property {Record<string, number>} holdings ticket counts by nick
 * @property {number} limit the maximum ticket count of a seat
 * @property {Guest[]} guests
 * @property {"phones" | "dice" | ""} cut_method the table's
 * @property {boolean} sealing whether the deal waits for Seals, and so perhaps for another seat's phones
 * @property {string[]} awaited the guests whose nonces this seat is waiting for
 * @property {string[]} silent the guests whom the round's Drops name
 * @property {Guest[]} excluded the guests whom this seat no longer asks to cut
 * @property {number} checking how many seats verify the draw
 * @property {boolean} caller whether this seat enters a roll of dice
 * @property {Peer[]} peers
 * @property {number} excess how many tickets of all seats together exceed the limit
 * @property {boolean} replicated whether this seat can send its guests to the others
 * @property {number} max_guest_tickets the maximum ticket count of a new guest
 * @property {boolean} locked whether new guests are rejected
 * @property {number} sold the number of registered paper tickets of the next round's format
 * @property {number} sold_other the number of other formats
 * @property {string[]} sold_ranges the ranges of their serials
 */

/** @typedef {Board & OperatorFields} BingoState */

/**
 * @typedef {object} GuestBoardFields
 * @property {string} table the table's ID
 * @property {string} name the table's name
 * @property {string} seat the nick of the seat that serves this guest
 * @property {MembershipChange[]} changes
 * @property {Fallback[]} fallbacks
 * @property {boolean} leaving whether the seat is about to stop serving guests
 * @property {number} others the number of other seats
 * @property {number} max_guest_tickets the maximum ticket count of a new guest; 0 if none may join
 */

/** @typedef {Board & GuestBoardFields} GuestBoard the event "board" */

/**
 * The event "you", which is null until the guest has joined.
 * @typedef {object} GuestState
 * @property {string} name
 * @property {string} code the personal code
 * @property {number} round
 * @property {Ticket[]} tickets in that round
 * @property {number} next the ticket count in the next round
 * @property {Win[]} wins of all rounds
 */

/**
 * @typedef {object} TicketProgress
 * @property {number} to_go how many more numbers it needs for the current prize; 0 if all are won
 * @property {boolean} [winner] whether it has won a prize in this round
 * @property {number[]} [winning_cells] the indexes of the cells with which it won on the last ball
 */

/**
 * The event "progress", which is null until the guest has joined.
 * @typedef {object} GuestProgress
 * @property {number} round
 * @property {number} balls the number of calls so far
 * @property {TicketProgress[]} tickets in the order of GuestState's
 */

/**
 * The response of the action "check".
 * @typedef {object} TicketStatus
 * @property {string} serial
 * @property {string} rules the ticket's, which may differ from the current round's
 * @property {number} deck
 * @property {number} columns
 * @property {Ticket} numbers
 * @property {boolean} sold
 * @property {boolean} dealt whether the ticket is in the current round
 * @property {Win[]} wins of all rounds
 * @property {number[]} completion_balls for each prize, the 1-based index of the call that completed it, or 0
 * @property {boolean[]} won for each prize, whether the ticket won it
 * @property {number[]} to_go for each prize, how many more numbers it needs
 * @property {number[]} [winning_cells] the indexes of the cells with which it won its last prize
 */

/** @typedef {{rules: string, deck: number, title: string, count: number, span: string}} PrintBatch span is its range of serials */
/** @typedef {{ball: number, holders: string[], jackpot?: boolean, passed_over?: {ticket: number, holder: string, convicted?: boolean}[]}} Award */
/** @typedef {Verdict & {balls: number[], prizes: Prize[], tickets: object[], dropped: object[], awards: Award[], further_balls?: number[], cancel_reason?: string}} BingoVerdict */

export {};
