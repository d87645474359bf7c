package dice_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
)

func TestOfferedAndQuotedStakesAreWithinLimits(t *testing.T) {
	for _, test := range []struct {
		min, max, expectedDefault wager.Chips
		expectedPresets           []wager.Chips
	}{
		{1, 100, 10, []wager.Chips{1, 5, 10, 25}},
		{1, 5, 5, []wager.Chips{1, 5}},
		{20, 99, 20, []wager.Chips{20}},
	} {
		s := dice.Settings{MinStake: test.min, MaxStake: test.max, Pays: wager.DefaultPays()}
		if stake, presets := s.DefaultStake(), s.ListPresetStakes(); stake != test.expectedDefault || !slices.Equal(presets, test.expectedPresets) {
			t.Errorf("default is %d and presets are %v, expected %+v", stake, presets, test)
		}
		for stake, expectedValid := range map[wager.Chips]bool{test.min - 1: false, test.min: true, test.max: true, test.max + 1: false} {
			quote, err := s.QuoteBet(dice.PlaceBet{Wager: "red", Stake: stake})
			_, isOutOfRange := errors.AsType[*dice.StakeRangeError](err)
			if isOutOfRange == expectedValid || (expectedValid && quote.MaxPayout != 2*stake) {
				t.Errorf("limits %d to %d: stake %d has quote %+v and error %v", test.min, test.max, stake, quote, err)
			}
		}
	}
}
