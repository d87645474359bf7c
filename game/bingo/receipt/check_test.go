package receipt_test

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/bingo/receipt/receipttest"
)

// combinationCount is how many seeds cover every style, method and seat count.
const combinationCount = 18

func checkEncodedRound(t *testing.T, round jsontext.Value) receipt.Result {
	t.Helper()
	parsed, err := receipt.Parse(receipttest.EncodeReceipt(round))
	if err != nil {
		t.Fatal(err)
	}
	return receipt.CheckRound(&parsed.Rounds[0])
}

func TestHonestRoundsVerify(t *testing.T) {
	optionSets := []receipttest.Options{receipttest.NewLargeOptions(1)}
	for seed := range uint64(combinationCount) {
		optionSets = append(optionSets, receipttest.NewOptions(seed))
	}
	for _, options := range optionSets {
		result := checkEncodedRound(t, receipttest.Tampering{}.EncodeRound(options))
		if result.Status != receipt.Verified || !result.HasCut || !result.IsAttested || result.RedealCount != 0 {
			t.Errorf("%+v gives %+v, expected a verified round that the guest cut", options, result)
		}
	}
}

func TestEachTamperingGivesItsFinding(t *testing.T) {
	for index, tampering := range receipttest.ListTamperings() {
		t.Run(tampering.Name, func(t *testing.T) {
			t.Parallel()
			for seed := range uint64(3) {
				result := checkEncodedRound(t, tampering.EncodeRound(receipttest.NewOptions(3*uint64(index)+seed)))
				if tampering.Finding == "" {
					if result.Status != receipt.Verified {
						t.Errorf("seed %d gives %+v, expected no finding", seed, result)
					}
					continue
				}
				isExpected := func(f receipt.Finding) bool { return f.Kind == tampering.Finding && f.IsSigned == tampering.IsSigned }
				hasSigned := slices.ContainsFunc(result.Findings, func(f receipt.Finding) bool { return f.IsSigned })
				if !slices.ContainsFunc(result.Findings, isExpected) || hasSigned != tampering.IsSigned || (result.Status == receipt.Failed) != tampering.Finding.IsFailure() {
					t.Errorf("seed %d gives %+v, expected %s with signed %t", seed, result, tampering.Finding, tampering.IsSigned)
				}
			}
		})
	}
}

func TestCutAndRedealsFollowFromReveals(t *testing.T) {
	type outcome struct {
		hasCut      bool
		redealCount int
	}
	expectedByName := map[string]outcome{
		"the phone slept": {false, 0}, "a redeal": {true, 1}, "the phone's nonce is left out": {false, 0},
		"no record": {false, 1}, "no key": {true, 1}, "a repeated number": {true, 1}, "swapped balls": {true, 0},
	}
	for _, tampering := range receipttest.ListTamperings() {
		if expected, isListed := expectedByName[tampering.Name]; isListed {
			delete(expectedByName, tampering.Name)
			if result := checkEncodedRound(t, tampering.EncodeRound(receipttest.NewOptions(0))); (outcome{result.HasCut, result.RedealCount}) != expected {
				t.Errorf("%s gives %+v, expected %+v", tampering.Name, result, expected)
			}
		}
	}
	if len(expectedByName) > 0 {
		t.Errorf("there are no tamperings for %v", expectedByName)
	}
}

// listEdits calls visit with a copy of value for each single change to a leaf, a list or an object in it.
func listEdits(value any, visit func(edited any)) {
	visit(nil)
	switch value := value.(type) {
	case float64:
		visit(value + 1)
	case string:
		visit(map[bool]string{true: "1", false: "0"}[value[0] == '0'] + value[1:])
	case []any:
		if len(value) > 0 {
			visit(value[1:])
			visit(append(slices.Clone(value), value[0]))
			listEdits(value[0], func(edited any) { visit(append([]any{edited}, value[1:]...)) })
		}
	case map[string]any:
		for name, member := range value {
			listEdits(member, func(edited any) {
				value[name] = edited
				visit(value)
				value[name] = member
			})
		}
	}
}

func TestNoEditByTheGuestGivesASignedFinding(t *testing.T) {
	for _, seed := range []uint64{6, 9} {
		var root any
		must.Get(0, json.Unmarshal(receipttest.Tampering{}.EncodeRound(receipttest.NewOptions(seed)), &root))
		failedCount := 0
		listEdits(root, func(edited any) {
			encoded := must.Get(json.Marshal(edited))
			result := checkEncodedRound(t, encoded)
			if slices.ContainsFunc(result.Findings, func(f receipt.Finding) bool { return f.IsSigned }) {
				t.Fatalf("%s gives %+v, expected no signed finding", encoded, result)
			}
			if result.Status == receipt.Failed {
				failedCount++
			}
		})
		if failedCount < 100 {
			t.Errorf("%d edits fail the round, expected at least 100", failedCount)
		}
	}
}

func BenchmarkParseAndCheck(b *testing.B) {
	round := receipttest.Tampering{}.EncodeRound(receipttest.NewLargeOptions(1))
	for _, roundCount := range []int{1, 30, 300} {
		file := receipttest.EncodeReceipt(slices.Repeat([]jsontext.Value{round}, roundCount)...)
		b.Run(fmt.Sprint("rounds=", roundCount), func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				for _, round := range must.Get(receipt.Parse(file)).Rounds {
					if result := receipt.CheckRound(&round); result.Status != receipt.Verified {
						b.Fatal(result)
					}
				}
			}
		})
	}
}
