package dice

import (
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice/wager"
)

// The number of bets in [PlayerSummary.Recent].
const (
	ownRecentBetCount   = 8
	otherRecentBetCount = 1
)

// A State is a dice table as one node sees it. It must not be modified.
type State struct {
	Settings    Settings
	IsWitnessed bool
	House       string          // its nick; empty before the roster
	Players     []PlayerSummary // in seat order; empty before the roster
	HouseGain   wager.Chips     // net, from Players and from those who have left

	IsChangingSeats bool // betting is paused for a handover

	IsHouse  bool           // this node is the house
	Own      *PlayerSummary // this node's element of Players, or nil
	CanBet   bool           // this node may submit [PlaceBet]
	CanClose bool           // this node may submit [CloseTable], and has not yet
}

// GameName implements [game.State].
func (State) GameName() string { return Name }

// BuildState implements [game.Rules].
func (g *Game) BuildState(viewpoint game.Viewpoint) game.State {
	s := State{Settings: g.settings, IsWitnessed: g.table.WitnessSeats() != 0, Players: []PlayerSummary{}}
	if !g.table.HasRoster() {
		return s
	}
	s.House = g.nick(g.houseSeat())
	s.IsChangingSeats = g.calls.isHandover() && g.ComputeProgress(round).Status == game.Unfinished
	for seat := range g.playerSeats().All() {
		if viewpoint.IsSeated && seat == viewpoint.Seat {
			s.Own = new(g.summarizePlayer(seat, ownRecentBetCount))
			s.Players = append(s.Players, *s.Own)
		} else {
			s.Players = append(s.Players, g.summarizePlayer(seat, otherRecentBetCount))
		}
	}
	s.HouseGain = -g.sumFormerPlayerGains()
	for _, player := range s.Players {
		s.HouseGain -= player.Gain
	}
	switch p := viewpoint.Player.(type) {
	case *bettor:
		s.CanBet = p.checkCanBet() == nil
	case *house:
		s.IsHouse = true
		s.CanClose = !p.isClosing() && g.ComputeProgress(round).Status == game.Unfinished
	}
	return s
}

// A PlayerSummary is one player's phase, balances and recent bets.
type PlayerSummary struct {
	Seat  int    `json:"seat"` // from 0
	Nick  string `json:"nick"`
	Phase Phase  `json:"phase"`
	Balances
	Gain   wager.Chips `json:"gain"` // net, from the initial balance
	IsOut  bool        `json:"out"`  // the player can place no further bet
	Bets   int         `json:"bets"` // that are decided
	Open   *Placed     `json:"open,omitempty"`
	Recent []Record    `json:"recent"` // latest first
}

// summarizePlayer describes a seat that bets, with its last recentCount bets.
func (g *Game) summarizePlayer(seat, recentCount int) PlayerSummary {
	channel := g.getOrAddChannel(seat)
	s := channel.computeState()
	summary := PlayerSummary{Seat: seat, Nick: g.nick(seat), Phase: s.phase, Balances: channel.balancesAfter(s.last), Recent: []Record{}}
	summary.Bets = channel.findAccount(g.selectOpening()).betCount
	if s.last != nil {
		summary.Bets = s.last.number()
	}
	if s.isStaying {
		summary.Phase = Unready
	}
	summary.Gain = summary.Chips - g.settings.Chips
	summary.IsOut = summary.Phase == Over || summary.Phase == Barred
	if s.open != nil {
		summary.Open = new(channel.newPlaced(s.open))
	}
	for _, r := range channel.walkHolderBetsBackward {
		if len(summary.Recent) == recentCount {
			break
		}
		summary.Recent = append(summary.Recent, r)
	}
	return summary
}
