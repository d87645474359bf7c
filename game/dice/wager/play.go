package wager

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tombola-p2p/tombola/crypto/signidice"
)

// A Range specifies a game's random draws: Count draws in [From, To).
type Range struct {
	From, To uint64
	Count    int
}

// Range returns what a game draws: a face, a pocket, or a stop for each reel.
func (p *Pays) Range(g Game) Range {
	switch g {
	case Dice:
		return Range{1, Faces + 1, 1}
	case Roulette:
		return Range{0, Pockets, 1}
	default:
		return Range{0, uint64(p.countStops()), Reels}
	}
}

// A Result is the outcome and payout of a bet.
type Result struct {
	Outcome string `json:"outcome"` // such as "42", "17 black" or "bell plum bell"
	Draws   []int  `json:"draws"`   // the generator's numbers
	Payout  Chips  `json:"payout"`  // with the stake
}

// Play draws from seed, and returns the result of stake on w.
func (p *Pays) Play(w Wager, stake Chips, seed signidice.Seed) Result {
	r, generator := p.Range(w.Game), signidice.New(seed)
	draws := make([]int, r.Count)
	for i := range draws {
		draws[i] = int(generator.Next(r.From, r.To))
	}
	return p.ComputeResult(w, stake, draws)
}

// ComputeResult returns the result of stake on w, given draws from the game's [Range].
func (p *Pays) ComputeResult(w Wager, stake Chips, draws []int) Result {
	r := Result{Draws: draws}
	var won bool
	switch w.Game {
	case Dice:
		r.Outcome, won = strconv.Itoa(draws[0]), draws[0] < w.Under
	case Roulette:
		r.Outcome, won = fmt.Sprint(draws[0], " ", Colour(draws[0])), slices.Contains(w.Numbers, draws[0])
	case Slots:
		var shown []string
		var counts [len(Symbols)]int
		for _, stop := range draws {
			s := p.symbolAt(stop)
			shown = append(shown, Symbols[s])
			counts[s]++
			switch counts[s] {
			case 2:
				r.Payout = stake * p.Slots[s].Two
			case 3:
				r.Payout = stake * p.Slots[s].Three
			}
		}
		r.Outcome = strings.Join(shown, " ")
	}
	if won {
		r.Payout = p.MaxPayout(w, stake)
	}
	return r
}

func (p *Pays) symbolAt(stop int) (symbol int) {
	for stop >= p.Slots[symbol].Stops {
		stop -= p.Slots[symbol].Stops
		symbol++
	}
	return symbol
}
