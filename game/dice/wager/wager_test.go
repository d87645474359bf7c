package wager

import (
	"maps"
	"math/big"
	"slices"
	"strings"
	"testing"
)

// enumerateDraws yields every list of draws that a game can have, each equally likely.
func enumerateDraws(r Range) func(func([]int) bool) {
	return func(yield func([]int) bool) {
		size, all := int(r.To-r.From), 1
		for range r.Count {
			all *= size
		}
		for i := range all {
			draws := make([]int, r.Count)
			for d := range draws {
				draws[d], i = int(r.From)+i%size, i/size
			}
			if !yield(draws) {
				return
			}
		}
	}
}

// TestReturnsByEnumeration settles every outcome of every wager, and compares
// the total with the return that is shown, and the best with the largest prize.
func TestReturnsByEnumeration(t *testing.T) {
	odd := DefaultPays()
	odd.Dice, odd.Roulette[4], odd.Slots[2] = 95, 8, SymbolPays{7, 900, 1}
	for _, p := range []Pays{DefaultPays(), odd} {
		for _, w := range All() {
			for _, stake := range []Chips{1, 2, 7, 49, 100, MaxStake} {
				var paid, most, staked Chips
				for draws := range enumerateDraws(p.Range(w.Game)) {
					payout := p.ComputeResult(w, stake, draws).Payout
					paid += payout
					most = max(most, payout)
					staked += stake
				}
				if got, shown := big.NewRat(int64(paid), int64(staked)), p.ExpectedReturn(w, stake); got.Cmp(shown) != 0 || most != p.MaxPayout(w, stake) {
					t.Fatalf("%d on %s returns %v and pays up to %d; shown are %v and %d", stake, w.Name, got, most, shown, p.MaxPayout(w, stake))
				}
			}
		}
	}
	if got := odd.FormatReturns(); !strings.Contains(got, "roulette 86.49% to 97.30%") {
		t.Errorf("an uneven table is shown as %s", got)
	}
}

func TestDefaultReturns(t *testing.T) {
	p := DefaultPays()
	expected := map[Game]*big.Rat{Dice: big.NewRat(99, 100), Roulette: big.NewRat(36, 37), Slots: big.NewRat(8826, 9261)}
	for _, w := range All() {
		if got := p.ExpectedReturn(w, Chips(max(1, w.Under-1))); got.Cmp(expected[w.Game]) != 0 {
			t.Errorf("%s returns %v", w.Name, got)
		}
	}
	if got := p.FormatReturns(); got != "dice 99.00% less rounding, roulette 97.30%, slots 95.30%" {
		t.Error(got)
	}
}

func TestComputeResult(t *testing.T) {
	p := DefaultPays()
	for _, c := range []struct {
		wager   string
		draws   []int
		outcome string
		payout  Chips
	}{
		{"under 50", []int{49}, "49", 20}, {"under 50", []int{50}, "50", 0}, {"under 2", []int{1}, "1", 990},
		{"red", []int{19}, "19 red", 20}, {"black", []int{10}, "10 black", 20}, {"black", []int{11}, "11 black", 20},
		{"even", []int{0}, "0 green", 0}, {"low", []int{0}, "0 green", 0}, {"straight 0", []int{0}, "0 green", 360},
		{"column 3", []int{36}, "36 red", 30}, {"dozen 2", []int{12}, "12 red", 0}, {"corner 0 1 2 3", []int{2}, "2 black", 90},
		{"slots", []int{20, 20, 20}, "seven seven seven", 5000}, {"slots", []int{0, 6, 5}, "cherry lemon cherry", 10},
		{"slots", []int{18, 19, 17}, "bar bar bell", 30}, {"slots", []int{10, 11, 15}, "lemon plum bell", 0},
	} {
		w, _ := Lookup(c.wager)
		if got := p.ComputeResult(w, 10, c.draws); got.Outcome != c.outcome || got.Payout != c.payout {
			t.Errorf("%s with %v: %+v", c.wager, c.draws, got)
		}
	}
}

func TestRouletteHasEveryStandardWager(t *testing.T) {
	counts := map[int]int{}
	for _, w := range All() {
		if w.Game == Roulette {
			counts[len(w.Numbers)]++
		}
	}
	if expected := map[int]int{1: 37, 2: 60, 3: 14, 4: 23, 6: 11, 12: 6, 18: 6}; !maps.Equal(counts, expected) || len(byName) != len(All()) {
		t.Errorf("by numbers covered, the bets are %v; expected %v", counts, expected)
	}
}

func TestParse(t *testing.T) {
	for typed, expected := range map[string]string{
		"17": "straight 17", "20/17": "split 17 20", " Split 17, 20": "split 17 20", "RED": "red", "2 dozen": "dozen 2",
		"0 2 3": "street 0 2 3", "under 050": "under 50", "31 32 33 34 35 36": "line 31 32 33 34 35 36",
	} {
		if w, err := Parse(typed); err != nil || w.Name != expected {
			t.Errorf("%q is %q, %v", typed, w.Name, err)
		}
	}
	for _, typed := range []string{"", "37", "-1", "3 4", "17 17", "under 1", "under 101", "under", "dozen 4", "0 1 3", "1 2 3 4 5", "split 17", "red 1", "green"} {
		if w, err := Parse(typed); err == nil {
			t.Errorf("%q is accepted as %s", typed, w.Name)
		}
	}
}

func TestValidate(t *testing.T) {
	for i, mutate := range []func(*Pays){
		func(p *Pays) { p.Dice = -1 },
		func(p *Pays) { p.Roulette[1] = maxMultiple + 1 },
		func(p *Pays) { p.Roulette[5] = 7 },
		func(p *Pays) { p.Roulette = nil },
		func(p *Pays) { p.Slots[5].Stops = 0 },
		func(p *Pays) { p.Slots[0].Two = -1 },
	} {
		p := DefaultPays()
		if err := p.Validate(); err != nil {
			t.Fatal(err)
		}
		mutate(&p)
		if p.Validate() == nil {
			t.Errorf("table %d passes", i)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, w := range All() {
		f.Add(w.Name)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w, err := Parse(text)
		if _, exact := Lookup(text); exact && (err != nil || w.Name != text) {
			t.Errorf("%q is read as %q, %v", text, w.Name, err)
		}
		if err == nil && !slices.ContainsFunc(All(), func(known Wager) bool { return known.Name == w.Name }) {
			t.Errorf("%q is read as %q", text, w.Name)
		}
	})
}
