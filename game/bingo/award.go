package bingo

import (
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The deck alone decides a round's winners. An award is who gets a prize once some
// winners are passed over: by the caller, or because they are convicted.

// An Award is who gets one prize. Its Ball is 0 while calling must go on, if the
// round is cancelled, and if every ticket is passed over.
type Award struct {
	Ball    int      `json:"ball"` // the call, from 1
	Holders []string `json:"holders"`
	Tickets []int    `json:"tickets"`
	// HasJackpot means that the prize has a jackpot, and Ball is within its calls.
	HasJackpot bool           `json:"jackpot,omitempty"`
	PassedOver []PassedTicket `json:"passed_over,omitempty"`

	isPending bool
}

// A PassedTicket is a ticket that was passed over for a prize.
type PassedTicket struct {
	Index       int    `json:"ticket"`
	Holder      string `json:"holder"`
	IsConvicted bool   `json:"convicted,omitempty"` // or else the caller passed over it
}

// An outcome is what a draw's awards follow from, besides the convictions. It outlasts
// the round's eviction, since evidence against a winner can arrive at any time.
type outcome struct {
	drawResult
	annotation     Annotation
	annotationID   game.Hash
	listKnownBalls func() []int
}

func (r *round) buildOutcome(d *draw) outcome {
	o := outcome{drawResult: d.drawResult, listKnownBalls: d.listKnownBalls}
	if a := r.findAnnotation(d); a != nil {
		o.annotation, o.annotationID = a.Annotation, a.id
	}
	return o
}

// detach makes o independent of its draw, which can then be freed.
func (o *outcome) detach() {
	balls := o.listKnownBalls()
	o.listKnownBalls = func() []int { return balls }
}

func (r *round) computeAwards(d *draw) []Award { return r.computeOutcomeAwards(new(r.buildOutcome(d))) }

// computeOutcomeAwards returns the award of each prize that the deck has decided, in the order of
// the prizes. One that is not decided has a zero Award that is pending.
func (r *round) computeOutcomeAwards(o *outcome) []Award {
	body, awards, convictedIndexes := o.annotation, make([]Award, len(o.prizes)), r.listConvictedTickets(o.tickets)
	for prizeIndex, win := range o.wins {
		award := &awards[prizeIndex]
		if win.Ball == 0 || body.CancelReason != "" {
			award.Holders, award.isPending = []string{}, !o.isDecided && body.CancelReason == ""
			continue
		}
		excluded := slices.Clone(convictedIndexes)
		for _, p := range body.PassOvers {
			if p.PrizeIndex == prizeIndex && !slices.Contains(excluded, p.TicketIndex) {
				excluded = append(excluded, p.TicketIndex)
			}
		}
		isExcluded := func(index int) bool { return slices.Contains(excluded, index) }
		if slices.ContainsFunc(win.Tickets, isExcluded) {
			pattern, draw := o.prizes[prizeIndex].Pattern, ticket.NewDraw(r.settings.Format.Deck, o.listKnownBalls())
			win = FindWin(pattern, o.ticketNumbers, draw, win.Ball, isExcluded)
			for _, index := range excluded {
				if ball := o.ticketNumbers[index].WinsOn(pattern, draw); ball != 0 && (win.Ball == 0 || ball <= win.Ball) {
					award.PassedOver = append(award.PassedOver, PassedTicket{index, o.tickets[index].Holder, slices.Contains(convictedIndexes, index)})
				}
			}
			award.isPending = win.Ball == 0 && len(excluded) < len(o.tickets)
		}
		award.Ball, award.Tickets, award.Holders = win.Ball, win.Tickets, o.listHolders(win.Tickets)
		award.HasJackpot = win.Ball != 0 && win.Ball <= o.prizes[prizeIndex].JackpotCalls
	}
	return awards
}

// listConvictedTickets returns the indexes of convicted seats' own tickets. Their
// guests are not at fault, and protocol 1 passes over nobody.
func (r *round) listConvictedTickets(tickets []Ticket) (indexes []int) {
	convicted := r.table.ConvictedBy(int(r.number))
	if convicted == 0 || r.isProtocol1() {
		return nil
	}
	nicks := r.table.Nicks(convicted)
	for index, t := range tickets {
		if t.Guest == "" && slices.Contains(nicks, t.Seat) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

func hasPendingAward(awards []Award) bool {
	return slices.ContainsFunc(awards, func(a Award) bool { return a.isPending })
}

// countSettledAwards returns how many prizes need no further ball.
func countSettledAwards(awards []Award) (count int) {
	for _, award := range awards {
		if !award.isPending {
			count++
		}
	}
	return count
}

// listKnownBalls returns the open balls or, once the key is published, the whole draw.
func (d *draw) listKnownBalls() []int {
	if !d.hasSecretKey() {
		return d.balls
	}
	if d.disclosedBalls == nil {
		numbers, _ := deck.DecryptCards(d.Key().Bytes(), *d.computeSecretKey(), d.Deck().Bytes()) // the key and the deck are verified
		for _, deckIndex := range d.deckIndexes {
			d.disclosedBalls = append(d.disclosedBalls, numbers[deckIndex])
		}
	}
	return d.disclosedBalls
}

// addAwards completes v, the verdict on o, with what the room did.
func (r *round) addAwards(v *Verdict, o *outcome) {
	if a := o.annotation; len(a.PassOvers) > 0 || a.CancelReason != "" {
		v.IsCancelled, v.CancelReason = a.CancelReason != "", a.CancelReason
		v.DroppedHash = wire.HashWithDomain(DomainPrefix+"annotation", v.DroppedHash[:], o.annotationID[:])
	}
	lastBall := len(o.balls)
	for prizeIndex, award := range r.computeOutcomeAwards(o) {
		if o.wins[prizeIndex].Ball != 0 {
			v.Awards, lastBall = append(v.Awards, award), max(lastBall, award.Ball)
		}
	}
	if o.isDecided && len(v.Awards) > 0 {
		v.Awarded = v.Awards[len(v.Awards)-1].Holders
	}
	if lastBall > len(v.Balls) {
		v.FurtherBalls = slices.Clone(o.listKnownBalls()[len(v.Balls):lastBall])
	}
}

// computeAwardRevision returns a number that changes with each pass-over of a round that is over.
func computeAwardRevision(awards []Award) (revision int) {
	for _, award := range awards {
		if len(award.PassedOver) > 0 {
			revision += len(award.PassedOver) + award.Ball
		}
	}
	return revision
}
