package bingo

import (
	"errors"
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// SetAudience sets whether the seat serves phones, and so makes a [PhoneRequest] before each Commit.
type SetAudience struct{ IsPresent bool }

// SetPhones answers a [PhoneRequest] with all the commitments so far. The seat commits
// to the last list that it has when IsComplete, or else after [dealing.CommitWindow].
type SetPhones struct {
	BeginID    game.Hash
	Phones     []dealing.Phone
	IsComplete bool
}

// AddNonces answers a [PhoneRequest] with some nonces. The seat seals the deal when it
// has them all, and otherwise drops it after [dealing.RevealTimeout].
type AddNonces struct{ Nonces []game.Hash }

// CutDeck is the caller's entry of a roll of dice.
type CutDeck struct {
	Digits string
	Code   string // of the deck that the room saw, or "" for the present one
}

// CommandName implements [game.Command].
func (SetAudience) CommandName() string { return "audience" }

// CommandName implements [game.Command].
func (SetPhones) CommandName() string { return "phones" }

// CommandName implements [game.Command].
func (AddNonces) CommandName() string { return "nonces" }

// CommandName implements [game.Command].
func (CutDeck) CommandName() string { return "cut" }

// IsSetting implements [game.Setting].
func (SetAudience) IsSetting() {}

// Errors of [CutDeck].
var (
	ErrCutNotDue = errors.New("no roll of the dice is due; roll when the deck's code is shown")
	ErrNotCaller = errors.New("only the caller can enter the roll of the dice")
)

func (p *player) submitCut(c CutDeck) error {
	deckID, isDue := p.dealing.FindUncutDeck()
	if !isDue {
		return ErrCutNotDue
	}
	if p.table.Caller() != p.Seat {
		return ErrNotCaller
	}
	if code := p.getOrBuildStatement(deckID).code; c.Code != "" && c.Code != code {
		return fmt.Errorf("the roll is for code %.40q, and the deck is now %s; roll again", c.Code, code)
	}
	if err := dealing.CheckCutDigits(c.Digits); err != nil {
		return err
	}
	p.dealer.SetCutDigits(deckID, c.Digits)
	return nil
}
