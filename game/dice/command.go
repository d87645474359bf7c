package dice

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice/wager"
)

// PlaceBet makes a player bet. It is valid while [State.CanBet] is set.
type PlaceBet struct {
	Wager string      `json:"wager"` // in any notation that [wager.Parse] accepts
	Stake wager.Chips `json:"stake"`
}

// Leave makes a player leave, once its open bet is decided.
type Leave struct{}

// CloseTable makes the house send its last call. Concurrent bets are still
// answered.
type CloseTable struct{}

// AutoPlay makes a player choose its own wagers, and leave after a total of
// BetCount bets, or when it cannot afford another.
type AutoPlay struct{ BetCount int }

// CommandName implements [game.Command].
func (PlaceBet) CommandName() string { return "bet" }

// CommandName implements [game.Command].
func (Leave) CommandName() string { return "leave" }

// CommandName implements [game.Command].
func (CloseTable) CommandName() string { return "close" }

// CommandName implements [game.Command].
func (AutoPlay) CommandName() string { return "dice auto play" }

// IsSetting implements [game.Setting], so that the command outlasts a handover.
func (Leave) IsSetting() {}

// IsSetting implements [game.Setting], so that the command outlasts a handover.
func (CloseTable) IsSetting() {}

// IsSetting implements [game.Setting].
func (AutoPlay) IsSetting() {}

// SubmitCommand implements [game.Player].
func (h *house) SubmitCommand(_ int, command game.Command) error {
	if _, ok := command.(CloseTable); !ok {
		return &game.UnknownCommandError{Command: command}
	}
	h.closeRequested = true
	return nil
}

// SubmitCommand implements [game.Player].
func (p *bettor) SubmitCommand(_ int, command game.Command) error {
	switch command := command.(type) {
	case PlaceBet:
		w, err := wager.Parse(command.Wager)
		if err != nil {
			return err
		}
		return p.queueBet(w, command.Stake)
	case Leave:
		p.isLeaving = true
	case AutoPlay:
		p.isAuto, p.autoBetCount = true, command.BetCount
	default:
		return &game.UnknownCommandError{Command: command}
	}
	return nil
}
