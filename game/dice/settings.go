package dice

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game/dice/wager"
)

// Settings are the game's part of a charter.
type Settings struct {
	Chips wager.Chips `cbor:"1,keyasint" json:"chips"` // that each player starts with
	// Bankroll is the house's balance. An equal share of it covers each player.
	Bankroll wager.Chips `cbor:"2,keyasint" json:"bankroll"`
	MinStake wager.Chips `cbor:"3,keyasint" json:"min_stake"`
	MaxStake wager.Chips `cbor:"4,keyasint" json:"max_stake"`
	Pays     wager.Pays  `cbor:"5,keyasint" json:"pays"`
}

// DefaultSettings returns the default settings for a number of players.
func DefaultSettings(players int) Settings {
	return Settings{Chips: 1000, Bankroll: 100_000 * wager.Chips(players), MinStake: 1, MaxStake: 100, Pays: wager.DefaultPays()}
}

func (s *Settings) validate(players int) error {
	switch minBankroll := s.MinStake * wager.Chips(players); {
	case s.MinStake < 1 || s.MinStake > s.MaxStake || s.MaxStake > wager.MaxStake:
		return fmt.Errorf("stakes are %d to %d chips, expected an ascending range within 1 to %d", s.MinStake, s.MaxStake, wager.MaxStake)
	case s.Chips < s.MinStake || s.Chips > MaxChips:
		return fmt.Errorf("a player starts with %d (the minimum stake) to %d chips, not %d", s.MinStake, MaxChips, s.Chips)
	case s.Bankroll < minBankroll || s.Bankroll > MaxChips:
		return fmt.Errorf("the bankroll must be from %d (the minimum stake for each player) to %d chips, not %d", minBankroll, MaxChips, s.Bankroll)
	}
	return s.Pays.Validate()
}

// A StakeRangeError reports a stake outside the table's limits.
type StakeRangeError struct{ Stake, Min, Max wager.Chips }

func (e *StakeRangeError) Error() string {
	return fmt.Sprintf("a stake is %d to %d chips, not %d", e.Min, e.Max, e.Stake)
}

func (s *Settings) checkStakeRange(stake wager.Chips) error {
	if stake < s.MinStake || stake > s.MaxStake {
		return &StakeRangeError{stake, s.MinStake, s.MaxStake}
	}
	return nil
}

// DefaultStake returns the stake within the table's limits that is closest to 10.
func (s *Settings) DefaultStake() wager.Chips { return min(max(10, s.MinStake), s.MaxStake) }

// ListPresetStakes returns up to four stakes within the table's limits, ascending.
func (s *Settings) ListPresetStakes() []wager.Chips {
	presets := []wager.Chips{s.MinStake, 5 * s.MinStake, 10 * s.MinStake, 25 * s.MinStake}
	return slices.DeleteFunc(presets, func(stake wager.Chips) bool { return s.checkStakeRange(stake) != nil })
}

// A Quote is the potential payout of a bet.
type Quote struct {
	MaxPayout      wager.Chips `json:"largest"`
	ExpectedReturn string      `json:"return"` // as a percentage
}

// QuoteBet returns what bet can pay. It ignores the balances. The error is a
// [StakeRangeError] if the stake is outside the table's limits.
func (s *Settings) QuoteBet(bet PlaceBet) (Quote, error) {
	w, err := wager.Parse(bet.Wager)
	if err != nil {
		return Quote{}, err
	}
	if err := s.checkStakeRange(bet.Stake); err != nil {
		return Quote{}, err
	}
	return Quote{s.Pays.MaxPayout(w, bet.Stake), wager.FormatPercent(s.Pays.ExpectedReturn(w, bet.Stake))}, nil
}

// Balances are the two balances of one channel. Their sum never changes.
type Balances struct {
	Chips wager.Chips `json:"chips"` // the player's
	Bank  wager.Chips `json:"bank"`  // the house's, reserved for this player
}

// checkStake returns an error unless stake is within the limits, and no result
// of w can make a balance in p negative.
func (s *Settings) checkStake(p Balances, w wager.Wager, stake wager.Chips) error {
	if err := s.checkStakeRange(stake); err != nil {
		return err
	}
	switch {
	case stake > p.Chips:
		return fmt.Errorf("a stake of %d is more than the balance of %d chips", stake, p.Chips)
	case s.Pays.MaxPayout(w, stake)-stake > p.Bank:
		return fmt.Errorf("%d on %s could win %d, and the house has only %d left for this player", stake, w.Name, s.Pays.MaxPayout(w, stake)-stake, p.Bank)
	}
	return nil
}

func (p Balances) applyBet(stake, payout wager.Chips) Balances {
	return Balances{p.Chips - stake + payout, p.Bank + stake - payout}
}
