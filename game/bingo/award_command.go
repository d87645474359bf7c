package bingo

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// SetHoldWinners sets whether a round that a host calls stays open after its last
// prize until [CloseRound], so that a winner can be passed over.
type SetHoldWinners struct{ IsEnabled bool }

// PassOverTickets excludes tickets that hold a prize's award from it. If none is left, calling goes on.
type PassOverTickets struct {
	Round         int
	PrizeIndex    int
	TicketIndexes []int
}

// CloseRound makes the awards of a round final, once every prize has one.
type CloseRound struct{ Round int }

// CancelRound opens the remaining balls of a round, and awards no prize.
type CancelRound struct {
	Round  int
	Reason string
}

// CommandName implements [game.Command].
func (SetHoldWinners) CommandName() string { return "hold-winners" }

// CommandName implements [game.Command].
func (PassOverTickets) CommandName() string { return "pass-over" }

// CommandName implements [game.Command].
func (CloseRound) CommandName() string { return "close-round" }

// CommandName implements [game.Command].
func (CancelRound) CommandName() string { return "cancel-round" }

// IsSetting implements [game.Setting].
func (SetHoldWinners) IsSetting() {}

// Errors of the commands on awards.
var (
	ErrRoundNotOpen    = errors.New("the round is not being played, or is closed already")
	ErrAwardsPending   = errors.New("the round cannot be closed while a prize has no winner")
	ErrPassOverTooLate = errors.New("a winner can be passed over only before the next ball is called")
	ErrNoCancelReason  = errors.New("a cancellation needs a reason")
)

// An annotationRequest is what the host has asked to add to the round's next Annotation.
type annotationRequest struct {
	Annotation
	isClosing bool
}

// findOpenDraw returns the draw of a round whose awards the seat's host may change.
func (p *player) findOpenDraw(round int) (*draw, error) {
	if !p.hasAwards() || p.table.Caller() != p.Seat || p.host.mode != ManualHost {
		return nil, ErrNotHost
	}
	d := p.findActiveDraw()
	if round != int(p.number) || d == nil || p.isOver(d) || p.findAnnotation(d).isClosing() || p.request.isClosing {
		return nil, ErrRoundNotOpen
	}
	return d, nil
}

func (p *player) submitAwardCommand(command game.Command) error {
	switch c := command.(type) {
	case PassOverTickets:
		return p.submitPassOver(c)
	case CancelRound:
		return p.submitClosing(c.Round, c.Reason, true)
	default:
		return p.submitClosing(command.(CloseRound).Round, "", false)
	}
}

func (p *player) submitPassOver(c PassOverTickets) error {
	d, err := p.findOpenDraw(c.Round)
	if err != nil {
		return err
	}
	request := Annotation{PassOvers: slices.Clone(p.request.PassOvers)}
	for _, index := range c.TicketIndexes {
		request.PassOvers = append(request.PassOvers, PassOver{PrizeIndex: c.PrizeIndex, TicketIndex: index})
	}
	if err := p.mergeAnnotation(d, request).Check(len(d.prizes), len(d.tickets)); err != nil {
		return err
	}
	for _, index := range c.TicketIndexes {
		switch award := p.computeAwards(d)[c.PrizeIndex]; {
		case !slices.Contains(award.Tickets, index):
			return fmt.Errorf("ticket index %d does not hold prize %d", index, c.PrizeIndex+1)
		case award.Ball < len(d.balls):
			return ErrPassOverTooLate
		}
	}
	p.request.Annotation = request
	return nil
}

func (p *player) submitClosing(round int, cancelReason string, isCancel bool) error {
	d, err := p.findOpenDraw(round)
	switch {
	case err != nil:
		return err
	case isCancel && cancelReason == "":
		return ErrNoCancelReason
	case !isCancel && (hasPendingAward(p.computeAwards(d)) || len(p.request.PassOvers) > 0):
		return ErrAwardsPending
	}
	if err := (Annotation{CancelReason: cancelReason}).Check(0, 0); err != nil {
		return err
	}
	p.request.CancelReason, p.request.isClosing = cancelReason, true
	return nil
}

// mergeAnnotation returns request, after the pass-overs that are in force.
func (p *player) mergeAnnotation(d *draw, request Annotation) Annotation {
	if a := p.findAnnotation(d); a != nil {
		request.PassOvers = slices.Concat(a.PassOvers, request.PassOvers)
	}
	return request
}
