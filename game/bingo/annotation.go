package bingo

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/game/wire"
)

// An Annotation is what the room did with the winners of a hosted round, signed by a
// caller. It changes no winner. Each one repeats the pass-overs so far.
type Annotation struct {
	PassOvers []PassOver `cbor:"1,keyasint,omitempty" json:"pass_overs,omitempty"`
	// CancelReason, if set, means that no prize is awarded. The round must then be closed.
	CancelReason string `cbor:"2,keyasint,omitempty" json:"cancel_reason,omitempty"`
}

// A PassOver excludes a ticket from one prize's award. Both indexes are from 0.
type PassOver struct {
	_           struct{} `cbor:",toarray"`
	PrizeIndex  int      `json:"prize"`
	TicketIndex int      `json:"ticket"`
}

// closingIndex is the index of the Annotation that closes a round, so that a caller
// who closes it in two ways equivocates. Those before it have the indexes from 1.
const closingIndex = 0

// An annotation is a valid Annotation.
type annotation struct {
	Annotation
	id   game.Hash
	draw *draw

	index int
}

func (a *annotation) isClosing() bool { return a != nil && a.index == closingIndex }

// hasAwards reports whether a caller decides what the room does with the winners,
// so that a round lasts until the deck's key is published.
func (g *Game) hasAwards() bool { return g.settings.Hosted && !g.isProtocol1() }

func (r *round) buildAnnotation(deal *dealing.Deal, index int, body Annotation) game.UnsignedMessage {
	return game.UnsignedMessage{StepID: r.newStepID(KindAnnotation, deal.Ballot().Number, index), Refs: []game.Hash{deal.ID()}, Body: wire.Encode(body)}
}

func (r *round) validateAnnotation(m *game.Message, seat int) (func(), error) {
	deal, err := r.dealing.LookupSingleDeal(m)
	if err != nil {
		return nil, err
	}
	body, err := wire.Decode[Annotation](m.Body)
	switch {
	case err != nil:
		return nil, err
	case !r.settings.Hosted:
		return nil, fmt.Errorf("the Annotation is for round %d of a table that has no host", r.number)
	case !r.table.WhitelistedSeats().Has(seat):
		return nil, fmt.Errorf("the card of seat %d is not on the whitelist", seat+1)
	case m.Index > maxAnnotationIndex:
		return nil, fmt.Errorf("the Annotation has index %d, expected 0 to %d", m.Index, maxAnnotationIndex)
	case body.CancelReason != "" && m.Index != closingIndex:
		return nil, fmt.Errorf("the Annotation cancels the round and has index %d, expected %d", m.Index, closingIndex)
	}
	if err := body.Check(len(decodePrizes(deal.Ballot())), deal.CountItems()); err != nil {
		return nil, err
	}
	return func() {
		d := r.getOrAddDraw(deal)
		a := &annotation{body, m.ID, d, int(m.Index)}
		r.annotations[m.ID] = a
		if latest := d.annotationsBySeat[seat]; latest == nil || a.isClosing() || (!latest.isClosing() && a.index > latest.index) {
			d.annotationsBySeat[seat] = a
		}
		if a.isClosing() {
			r.dealing.RecordPlayStep(seat, r.settings.Format.Deck)
		}
	}, nil
}

// Check returns an error unless a fits a deal with so many prizes and tickets.
func (a Annotation) Check(prizeCount, ticketCount int) error {
	if len(a.PassOvers) > MaxPassOvers {
		return fmt.Errorf("the round has %d pass-overs, limit is %d", len(a.PassOvers), MaxPassOvers)
	}
	for _, p := range a.PassOvers {
		if p.PrizeIndex < 0 || p.PrizeIndex >= prizeCount {
			return fmt.Errorf("a pass-over has prize index %d, expected 0 to %d", p.PrizeIndex, prizeCount-1)
		}
		if p.TicketIndex < 0 || p.TicketIndex >= ticketCount {
			return fmt.Errorf("a pass-over has ticket index %d, expected 0 to %d", p.TicketIndex, ticketCount-1)
		}
	}
	if a.CancelReason == "" {
		return nil
	}
	if err := wire.CurrentProtocol.CheckName(a.CancelReason); err != nil {
		return fmt.Errorf("invalid reason for the cancellation: %w", err)
	}
	return nil
}

// findAnnotation returns the annotation in force, or nil: the present caller's last. Once the key
// is published, it is the one that most KeyShares reference, so none signed afterwards counts.
func (r *round) findAnnotation(d *draw) *annotation {
	if len(d.annotationsBySeat) == 0 {
		return nil
	}
	convicted := r.table.ConvictedBy(int(r.number))
	if !d.hasSecretKey() {
		if convicted.Has(r.table.Caller()) {
			return nil
		}
		return d.annotationsBySeat[r.table.Caller()]
	}
	var elected *annotation
	// A vote outweighs both tie-breaks, so that of two seats neither can undo the close that the other saw.
	scores, electedScore := map[*annotation]int{}, 0
	for seat := range (d.keyShareAuthors &^ convicted).All() {
		vote := d.votesBySeat[seat]
		if scores[vote] == 0 && vote.isClosing() {
			scores[vote] = 1
			if vote == d.annotationsBySeat[d.Ballot().Caller] {
				scores[vote] = 2
			}
		}
		scores[vote] += 3
		if scores[vote] > electedScore {
			elected, electedScore = vote, scores[vote]
		}
	}
	return elected
}
