package bingohost

import (
	"cmp"
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
)

// A Result is the outcome of a completed round.
type Result struct {
	Round            int     `json:"round"`
	Prizes           []Prize `json:"prizes"`
	DroppedDealCount int     `json:"dropped"`        // deals that were begun and not played
	FailureReason    string  `json:"failure_reason"` // why it did not finish
	CancelReason     string  `json:"cancel_reason"`
}

// An AbandonedRound is a round that the opener gave up without a majority.
type AbandonedRound struct {
	Round int   `json:"round"`
	Balls []int `json:"balls"` // that it had opened
}

func appendIfAbandoned(rounds []AbandonedRound, result *bingo.Result) []AbandonedRound {
	if result.Status != game.Abandoned {
		return rounds
	}
	return append(rounds, AbandonedRound{result.Round, append([]int{}, result.AbandonedBalls...)})
}

// A Win is one holder's share of a prize.
type Win struct {
	Round            int    `json:"round"`
	Pattern          string `json:"pattern"`
	Award            string `json:"award"`
	Ball             int    `json:"ball"`
	Number           int    `json:"number"` // the number on that ball
	OtherWinnerCount int    `json:"shared"` // other holders who share the prize
}

// A history is the past rounds of a table, indexed by holder. It is immutable.
type history struct {
	source          []*bingo.Result
	results         []Result
	abandonedRounds []AbandonedRound
	winsByHolder    map[holderID][]Win
}

// update returns the history of source. It converts only the rounds
// that h lacks, unless one of h's has changed.
func (h *history) update(source []*bingo.Result) *history {
	if len(source) < len(h.source) || !slices.Equal(h.source, source[:len(h.source)]) {
		h = &history{}
	}
	if len(source) == len(h.source) {
		return h
	}
	next := &history{source, slices.Clone(h.results), slices.Clone(h.abandonedRounds), map[holderID][]Win{}}
	maps.Copy(next.winsByHolder, h.winsByHolder)
	for _, result := range source[len(h.source):] {
		next.abandonedRounds = appendIfAbandoned(next.abandonedRounds, result)
		// The prizes that were won before a round was abandoned stay on the screens.
		if result.Status != game.Finished && result.Status != game.Abandoned {
			next.results = append(next.results, Result{result.Round, []Prize{}, result.DroppedDealCount, result.FailureReason, ""})
			continue
		}
		next.results = append(next.results, Result{result.Round, convertPrizes(result), result.DroppedDealCount, result.FailureReason, result.CancelReason})
		for holder, wins := range groupWinsByHolder(result) {
			next.winsByHolder[holder] = slices.Concat(next.winsByHolder[holder], wins)
		}
	}
	return next
}

// A holderID identifies a ticket's holder, whichever seat dealt it.
type holderID struct {
	homeNick string
	guest    string // empty for the seat itself
}

func identifyHolder(t bingo.Ticket) holderID { return holderID{cmp.Or(t.HomeSeat, t.Seat), t.Guest} }

func groupWinsByHolder(result *bingo.Result) map[holderID][]Win {
	wins := map[holderID][]Win{}
	for _, prize := range result.Prizes {
		for _, winner := range prize.Holders {
			holder := identifyHolder(winner.Ticket)
			wins[holder] = append(wins[holder], Win{result.Round, prize.Pattern.Name, prize.Award, prize.Ball, prize.Number, len(prize.Holders) - 1})
		}
	}
	return wins
}
