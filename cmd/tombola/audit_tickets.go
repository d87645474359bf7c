package main

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/runes"
	"golang.org/x/text/unicode/norm"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/paperticket"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/wire"
)

// findTickets returns an event for each ticket that query names, in the transcript or, if
// there is none, in the receipts. It returns an error if a query that is not empty names none.
func findTickets(audit catalog.Audit, query string) (events []game.Event, err error) {
	if query == "" {
		return nil, nil
	}
	isMatch := newTicketMatcher(query)
	addMatches := func(round int, tickets []bingo.Ticket) {
		for index, t := range tickets {
			if isMatch(t) {
				events = append(events, tui.TicketEvent{Round: round, Index: index, Ticket: t})
			}
		}
	}
	for _, report := range audit.Result.Reports {
		if verdict, isBingo := report.(*bingo.Verdict); isBingo {
			addMatches(verdict.Round, verdict.Tickets)
		}
	}
	if audit.IsReceipt {
		isListedByCode := map[string]bool{} // several receipts can have one round
		for _, report := range audit.Receipts {
			for _, round := range report.Rounds {
				if !isListedByCode[round.Code] {
					addMatches(round.Number, round.ListTickets())
				}
				isListedByCode[round.Code] = true
			}
		}
	}
	if len(events) == 0 {
		return nil, fmt.Errorf("--ticket %.64q was dealt in no round; give a guest's whole name, a nick, or a serial such as 0042-KM", query)
	}
	return events, nil
}

// newTicketMatcher returns whether query is a ticket's holder, its guest, its paper serial or that serial's number.
func newTicketMatcher(query string) func(bingo.Ticket) bool {
	name := foldHolder(query)
	serial, _ := paperticket.ParseSerial(query)
	number, numberErr := strconv.Atoi(strings.TrimSpace(query))
	return func(t bingo.Ticket) bool {
		if paperSerial, isPaper := bingohost.ParsePaperHolder(t.Guest); isPaper && (paperSerial == serial || (numberErr == nil && paperSerial.Number() == number)) {
			return true
		}
		return foldHolder(t.Holder) == name || (t.Guest != "" && foldHolder(t.Guest) == name)
	}
}

// foldHolder also removes accents, which people omit when they type a name.
func foldHolder(name string) string {
	return runes.Remove(runes.In(unicode.Mn)).String(norm.NFD.String(wire.FoldName(name)))
}
