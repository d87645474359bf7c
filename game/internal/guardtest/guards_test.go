package guardtest_test

import (
	"flag"
	"maps"
	"path"
	"testing"

	"github.com/tombola-p2p/tombola/game/internal/guardtest"
)

var checkGuards = flag.Bool("guards", false, "disable each guard of each validator in turn, and expect a TestForged test to fail")

const gamePath = "github.com/tombola-p2p/tombola/game"

var targets = []struct {
	guardtest.Target
	exemptions map[string]string // the reason, by guard name
}{
	{
		Packages:   []string{gamePath, gamePath + "/wire", gamePath + "/internal/membership"},
		Roots:      []string{"ParseMessage", "NewTable", "Table.isInScope", "Membership.ParseJoin", "Table.validateMessage"},
		exemptions: map[string]string{"CheckName: !utf8.ValidString(name)": "it is for local input; in a message, the CBOR decoder rejects the string first"},
	},
	{Packages: []string{gamePath + "/witness"}, Roots: []string{"ReceiptTracker.ValidateMessage", "ReceiptTracker.VerifyLate", "CertificateVerifier.VerifySeen"}},
	{Packages: []string{gamePath + "/dice", gamePath + "/dice/wager"}, Roots: []string{"Open", "Game.ValidateMessage"}},
	{Packages: []string{gamePath + "/chess"}, Roots: []string{"Open", "Game.ValidateMessage", "AuditSettlement"}},
	{
		Packages: []string{gamePath + "/bingo", gamePath + "/bingo/ticket", gamePath + "/dealing"},
		Roots:    []string{"Open", "Game.ValidateMessage", "dealRules.ValidateAgenda", "dealRules.ValidateItemCount", "dealRules.ValidateItems", "Opaque.UnmarshalCBOR", "Game.CheckSeats"},
		exemptions: map[string]string{
			"newUnshuffledDeck: err":                                   "deck.New fails only for a deck size that Open has rejected",
			"findSupersededRound: r.config.FindSupersededRound == nil": "bingo always sets it",
			"hasSuperseded: g.table.FirstRound() == number":            supersededReason,
			"hasSuperseded: g.previous.LastRound() >= number":          supersededReason,
		},
	},
}

const supersededReason = "it selects the roster whose Seals a Commit may reference; hasSupersededSeal checks the ref"

func TestEveryGuardHasAForgedMessage(t *testing.T) {
	if !*checkGuards {
		t.Skip("it starts a process for each guard; run it with -guards")
	}
	loaded, err := guardtest.Load(gamePath + "/...")
	if err != nil {
		t.Fatal(err)
	}
	for _, target := range targets {
		t.Run(path.Base(target.Packages[0]), func(t *testing.T) {
			results, err := guardtest.Check(loaded, target.Target, t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			counts, unusedExemptions := map[guardtest.Outcome]int{}, maps.Clone(target.exemptions)
			for _, result := range results {
				counts[result.Outcome]++
				switch {
				case result.Outcome == guardtest.OtherFailure:
					t.Logf("%s: %s: %s", result.Position, result.Outcome, result.Name)
				case result.Outcome != guardtest.Undetected:
				case target.exemptions[result.Name] == "":
					t.Errorf("%s: no TestForged test fails without the guard %q; add a case or remove the guard", result.Position, result.Name)
				default:
					delete(unusedExemptions, result.Name)
				}
			}
			for name := range unusedExemptions {
				t.Errorf("the exemption %q matches no undetected guard", name)
			}
			t.Logf("%d guards: %v", len(results), counts)
		})
	}
}
