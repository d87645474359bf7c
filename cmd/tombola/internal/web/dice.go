package web

import (
	"context"
	"errors"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
)

type dicePage struct{ basePage }

type diceState struct {
	dice.Settings
	DefaultStake    wager.Chips          `json:"default_stake"`
	PresetStakes    []wager.Chips        `json:"preset_stakes"`
	HouseGain       wager.Chips          `json:"house_gain"`
	Symbols         []string             `json:"symbols"`
	IsWitnessed     bool                 `json:"witnessed"`
	House           string               `json:"house"`
	Players         []dice.PlayerSummary `json:"players"`
	CanBet          bool                 `json:"may_bet"`
	CanClose        bool                 `json:"may_close"`
	IsChangingSeats bool                 `json:"changing_seats"`
}

func (*dicePage) buildState(snapshot game.Snapshot[game.State]) any {
	s := snapshot.State.(dice.State)
	return diceState{
		Settings: s.Settings, DefaultStake: s.Settings.DefaultStake(), PresetStakes: s.Settings.ListPresetStakes(), Symbols: wager.Symbols[:],
		IsWitnessed: s.IsWitnessed, House: s.House, HouseGain: s.HouseGain, Players: s.Players,
		CanBet: s.CanBet, CanClose: s.CanClose, IsChangingSeats: s.IsChangingSeats,
	}
}

type diceCheckRequest struct {
	Seat  int `json:"seat"`
	Index int `json:"index"`
}

func (p *dicePage) listActions() map[string]action {
	return map[string]action{
		// The board is drawn from these, so the page holds no rule of its own.
		"wagers": newAction(func(context.Context, none) ([]wager.Wager, error) { return wager.All(), nil }),
		"quote":  newAction(p.quoteBet),
		"check": newAction(func(_ context.Context, in diceCheckRequest) ([]dice.Step, error) {
			return p.session.RunQuery(dice.QueryBetSteps(in.Seat, in.Index))
		}),
		"bet":         p.newCommandAction(func(in dice.PlaceBet) game.Command { return in }),
		"leave":       p.newCommandAction(func(none) game.Command { return dice.Leave{} }),
		"close-table": p.newCommandAction(func(none) game.Command { return dice.CloseTable{} }),
	}
}

// quoteBet returns nil if the stake is out of range, which is normal while the user types it.
func (p *dicePage) quoteBet(_ context.Context, in dice.PlaceBet) (*dice.Quote, error) {
	settings := p.session.Snapshot().State.(dice.State).Settings
	quote, err := settings.QuoteBet(in)
	if _, isOutOfRange := errors.AsType[*dice.StakeRangeError](err); isOutOfRange {
		return nil, nil
	}
	return &quote, err
}
