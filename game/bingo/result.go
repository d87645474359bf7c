package bingo

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Result is a round's prizes and their winners so far, without its other tickets.
type Result struct {
	Round            int
	Status           game.Status
	FailureReason    string // set if the round is void or forked
	Prizes           []PrizeState
	DroppedDealCount int    // deals that were begun and not played
	AbandonedBalls   []int  // those that the round had opened, if it is abandoned
	CancelReason     string // set if the round is cancelled
}

// A PrizeState is one of a round's prizes, with its [Award] in place of the deck's
// winners. Its Ball is 0 until it is awarded.
type PrizeState struct {
	AwardedPrize
	Number  int      // on the winning ball
	Holders []Winner // who share the prize, each once

	HasJackpot  bool
	DeckWin     Win // zero until the deck decides the prize
	DeckWinners []Winner
	PassedOver  []PassedWinner
	isSettled   bool // it needs no further ball
}

// A PassedWinner is a ticket that was passed over for a prize.
type PassedWinner struct {
	Winner
	Index       int
	IsConvicted bool
}

// A Winner is a holder's first winning ticket for a prize.
type Winner struct {
	Ticket
	// DisplayName is Holder, less "(via NICK)" for a guest of the viewpoint's
	// seat if that leaves it unambiguous.
	DisplayName string
}

func (r *Result) countWonPrizes() (count int) {
	for _, prize := range r.Prizes {
		if prize.isSettled {
			count++
		}
	}
	return count
}

// findOpenPrizeIndex returns the index of the first prize that is not won, or -1.
func (r *Result) findOpenPrizeIndex() int {
	return slices.IndexFunc(r.Prizes, func(prize PrizeState) bool { return prize.Ball == 0 })
}

// findOpenPrize returns the first prize that is not won, or the last if all are.
func (r *Result) findOpenPrize() Prize {
	if index := r.findOpenPrizeIndex(); index >= 0 {
		return r.Prizes[index].Prize
	}
	if len(r.Prizes) == 0 {
		return Prize{}
	}
	return r.Prizes[len(r.Prizes)-1].Prize
}

// buildResult returns v's won prizes among the offered ones, which may be nil,
// as the seat seatNick shows them.
func buildResult(v *Verdict, offered []Prize, seatNick string) Result {
	result := Result{Round: v.Round, Status: v.Status, DroppedDealCount: len(v.Dropped), CancelReason: v.CancelReason}
	if v.Status != game.Finished && v.Status != game.Unfinished {
		result.FailureReason = v.Summary()
	}
	if v.Status == game.Abandoned {
		result.AbandonedBalls = v.Balls
	}
	for index, awarded := range v.Prizes {
		for len(offered) > 0 && !bytes.Equal(wire.Encode(offered[0]), wire.Encode(awarded.Prize)) {
			result.Prizes = append(result.Prizes, PrizeState{Prize: offered[0]})
			offered = offered[1:]
		}
		offered = offered[min(1, len(offered)):]
		result.Prizes = append(result.Prizes, buildPrizeState(v, index, seatNick))
	}
	for _, prize := range offered {
		result.Prizes = append(result.Prizes, PrizeState{Prize: prize})
	}
	return result
}

// buildPrizeState returns the state of v.Prizes[index].
func buildPrizeState(v *Verdict, index int, seatNick string) PrizeState {
	won, award := v.Prizes[index], v.Awards[index]
	s := PrizeState{
		AwardedPrize: AwardedPrize{won.Prize, award.Ball, award.Holders, award.Tickets}, Holders: listWinners(v, award.Tickets, seatNick),
		HasJackpot: award.HasJackpot, DeckWin: Win{won.Ball, won.Tickets}, DeckWinners: listWinners(v, won.Tickets, seatNick), isSettled: !award.isPending,
	}
	if award.Ball != 0 {
		s.Number = v.ListCalledBalls()[award.Ball-1]
	}
	for _, passed := range award.PassedOver {
		s.PassedOver = append(s.PassedOver, PassedWinner{listWinners(v, []int{passed.Index}, seatNick)[0], passed.Index, passed.IsConvicted})
	}
	return s
}

// listWinners returns the holders of some tickets. It compares seat and guest,
// because a nick can equal a guest's Holder.
func listWinners(v *Verdict, ticketIndexes []int, seatNick string) (winners []Winner) {
	isListed := map[[3]string]bool{}
	for _, index := range ticketIndexes {
		t := v.Tickets[index]
		if holder := [3]string{t.Seat, t.Guest, t.HomeSeat}; !isListed[holder] {
			isListed[holder] = true
			winners = append(winners, Winner{t, formatDisplayName(v, t, seatNick)})
		}
	}
	return winners
}

func formatDisplayName(v *Verdict, t Ticket, seatNick string) string {
	if t.Seat != seatNick || t.Holder != formatGuestHolder(t.Guest, t.Seat) || strings.Contains(t.Guest, "(via") ||
		slices.ContainsFunc(v.Tickets, func(other Ticket) bool { return other.Holder == t.Guest }) {
		return t.Holder
	}
	return t.Guest
}
