package main

import (
	"fmt"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/store"
)

// A headlessBingoSeat gives a bingo seat its stored tickets and role in a run without --web.
type headlessBingoSeat struct {
	controller *bingohost.Controller // nil unless the node has taken such a seat
}

// addInitialCommands makes options load the seat's registry before its first step.
func (h *headlessBingoSeat) addInitialCommands(options *node.SeatOptions, home store.Home, isAuto bool) {
	listCommands := options.InitialCommands
	options.InitialCommands = func(charter *game.Charter, tableID game.Hash) (commands []game.Command, err error) {
		h.controller = nil
		if listCommands != nil {
			commands, err = listCommands(charter, tableID)
		}
		if err != nil || charter.Game != bingo.Name {
			return commands, err
		}
		h.controller, err = bingohost.OpenHeadless(home, tableID, charter, isAuto)
		if err != nil {
			return nil, err
		}
		return append(commands, h.controller.ListInitialCommands()...), nil
	}
}

// listNotices returns what the seat cannot do without its page, and how to get that back.
func (h *headlessBingoSeat) listNotices(session *node.Session) (notices []tui.Notice) {
	if h.controller == nil {
		return nil
	}
	const restartHint = "press Ctrl-C and run the same command with --web 127.0.0.1:8080"
	state, registry := session.Snapshot().State.(*bingo.State), h.controller.Registry()
	if ticketCount := registry.CountTickets(state.Settings.Format); ticketCount > 0 {
		soldCount := len(registry.ListSoldTickets(state.Settings.Format))
		text := fmt.Sprintf("This laptop still plays its tickets for others: %d on paper and %d on phones.", soldCount, ticketCount-soldCount)
		if len(registry.Guests) > 0 {
			text += " For the phones to show theirs, " + restartHint + "."
		}
		notices = append(notices, tui.Notice{Text: text})
	}
	if state.Host.IsCaller && !state.IsOver && h.controller.Mode() == bingo.ManualHost {
		notices = append(notices, tui.Notice{Text: "You are the host, and no ball is called without you. To go on, " + restartHint + ", or with --auto to have the balls called for you."})
	}
	return notices
}
