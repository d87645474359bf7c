package dice_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"flag"
	"fmt"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

func TestHonestTable(t *testing.T) {
	tb := newTable(tableConfig{players: 3, witnesses: 1, watchers: 1})
	v := tb.expectVerdict(t, game.Finished, nil, nil)
	played := map[wager.Game]int{}
	for _, b := range v.Bets {
		played[b.Game]++
	}
	if played[wager.Dice] != 6 || played[wager.Roulette] != 6 || played[wager.Slots] != 6 {
		t.Errorf("played %v", played)
	}
	for _, n := range tb.Nodes {
		betEvents := slices.DeleteFunc(slices.Clone(n.Events), func(e game.Event) bool { return e.EventName() != "bet" })
		if len(betEvents) != len(v.Bets) {
			t.Errorf("%s emitted %d bet events", n.Nick, len(betEvents))
		}
	}
}

func TestBettorEnforcesLimits(t *testing.T) {
	tb := newTable(tableConfig{settings: func(s *dice.Settings) { s.Chips, s.Bankroll = 50, 1000 }, choose: func(*sim.Node, *testTable) {}})
	tb.run(t, messageTimeout, nil)
	player := tb.Nodes[bob]
	for name, stake := range map[string]wager.Chips{"red": 0, "black": 51, "odd": 101, "slots": 3} {
		if placeBet(player, name, stake) == nil {
			t.Errorf("%d on %s is accepted", stake, name)
		}
	}
	if first, second := placeBet(player, "slots", 2), placeBet(player, "red", 1); first != nil || second == nil {
		t.Errorf("two bets at once give %v and %v", first, second)
	}
	submitIfAllowed(player, dice.Leave{})
	tb.Nodes[bob].Step()
	if v := tb.expectVerdict(t, game.Finished, nil, nil); len(v.Bets) != 1 || placeBet(player, "red", 1) == nil {
		t.Errorf("the bets are %v", v.Bets)
	}
}

// TestRecomputeBetMatchesSpecification goes from step to step as docs/signidice.md says, with
// nothing but SHA-256 and big numbers.
func TestRecomputeBetMatchesSpecification(t *testing.T) {
	tb := newTable(tableConfig{bets: 3})
	v := tb.expectVerdict(t, game.Finished, nil, nil)
	table, player := tb.Nodes[alice].Table().ID(), tb.Nodes[bob].Secret.ID()
	for _, b := range v.Bets {
		steps, err := dice.QueryBetSteps(bob, b.Index)(tb.Nodes[alice].Table())
		if err != nil {
			t.Fatal(err)
		}
		shown := map[string]string{}
		for _, s := range steps {
			shown[s.Name] = s.Value
		}
		raw := func(name string) []byte { b, _ := hex.DecodeString(shown[name]); return b }
		number := func(b []byte) *big.Int { return new(big.Int).SetBytes(b) }
		eight := func(n int) []byte { return big.NewInt(int64(n)).FillBytes(make([]byte, 8)) }
		var framed []byte
		for _, part := range [][]byte{[]byte("tombola/1/dice/bet"), table[:], player[:], eight(b.Index), []byte(b.Wager), eight(int(b.Stake)), raw("Nonce")} {
			framed = slices.Concat(framed, eight(len(part)), part)
		}
		digest, seed := sha256.Sum256(framed), sha256.Sum256(raw("Signature"))
		signed := new(big.Int).Exp(number(raw("Signature")), big.NewInt(65537), number(raw("Key"))).Bytes()
		if !bytes.Equal(digest[:], raw("Digest")) || !bytes.HasSuffix(signed, digest[:]) || !bytes.Equal(seed[:], raw("Seed")) {
			t.Fatalf("the steps do not follow: %v", steps)
		}
		slices.Reverse(seed[:])
		for i, got := range b.Draws {
			h := sha256.Sum256(append(seed[:], byte(i), 0, 0, 0))
			size := map[wager.Game]int64{wager.Dice: 100, wager.Roulette: 37, wager.Slots: 21}[b.Game]
			expected := int(new(big.Int).Mod(number(h[:]), big.NewInt(size)).Int64())
			if b.Game == wager.Dice {
				expected++
			}
			if got != expected || shown[fmt.Sprint("Draw ", i+1)] != fmt.Sprint(expected) {
				t.Errorf("draw %d of %+v should be %d", i+1, b, expected)
			}
		}
		if shown["Outcome"] != b.Outcome || shown["Payout"] != fmt.Sprint(b.Payout) {
			t.Errorf("%+v is shown as %v", b, shown)
		}
	}
	for _, c := range [][2]int{{bob, 0}, {bob, 4}, {alice, 1}, {-1, 1}, {64, 1}} {
		if _, err := dice.QueryBetSteps(c[0], c[1])(tb.Nodes[alice].Table()); err == nil {
			t.Errorf("seat %d has a bet %d", c[0], c[1])
		}
	}
}

func TestInvalidCharterIsRejected(t *testing.T) {
	for reason, mutate := range map[string]func(*game.Charter, *dice.Settings){
		"one round":                   func(c *game.Charter, _ *dice.Settings) { c.RoundCount = 2 },
		"one player":                  func(c *game.Charter, _ *dice.Settings) { c.WitnessCount = 2 },
		"a house":                     func(c *game.Charter, _ *dice.Settings) { c.NoCaller = true },
		"expected an ascending range": func(_ *game.Charter, s *dice.Settings) { s.MinStake = 101 },
		"starts with":                 func(_ *game.Charter, s *dice.Settings) { s.Chips = 0 },
		"bankroll":                    func(_ *game.Charter, s *dice.Settings) { s.Bankroll = 1 },
		"times the stake":             func(_ *game.Charter, s *dice.Settings) { s.Pays.Dice = 1 << 60 },
	} {
		c, s := game.Charter{Name: "friday", Game: dice.Name, SeatCount: 3, RoundCount: 1, MessageTimeout: messageTimeout, CallerTimeout: idleTimeout}, dice.DefaultSettings(2)
		mutate(&c, &s)
		c.Settings = wire.Encode(s)
		if err := game.CheckCharter(c, games); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, expected %q", err, reason)
		}
	}
}

var rewrite = flag.Bool("rewrite", false, "write the sample transcript again, which only a new format may need")

// TestStoredFormat audits a transcript of the first format, with a bet that is
// forfeit, a Claim, a roll call and a player who is closed out.
func TestStoredFormat(t *testing.T) {
	const sample, verdict = "testdata/format1.tombola", "testdata/format1.json"
	if *rewrite {
		tb := newTable(tableConfig{players: 2, witnesses: 1, cheats: map[int]game.OutboxMiddleware{alice: newCheat(cheat.Withhold), carol: newCheat(cheat.Silent)}})
		v, _ := json.Marshal(tb.expectVerdict(t, game.Finished, nil, []string{"alice", "carol"}))
		if os.WriteFile(sample, tb.Nodes[bob].Transcript(), 0o644) != nil || os.WriteFile(verdict, v, 0o644) != nil {
			t.Fatal("the sample cannot be written")
		}
	}
	file, _ := os.ReadFile(sample)
	expected, _ := os.ReadFile(verdict)
	found, err := game.Audit(bytes.NewReader(file), games)
	if err != nil || found.Status != game.AuditComplete {
		t.Fatalf("%+v, %v", found, err)
	}
	if got, _ := json.Marshal(found.Reports[0]); !bytes.Equal(got, expected) {
		t.Errorf("got %s", got)
	}
}

// FuzzValidateMessage has a seat sign an arbitrary message during a game.
func FuzzValidateMessage(f *testing.F) {
	tb := newTable(tableConfig{witnesses: 1, bets: 2})
	tb.expectVerdict(f, game.Finished, nil, nil)
	played := tb.Nodes[alice].Table()
	log := played.Messages()
	for position, m := range log {
		var refs []byte
		for _, ref := range m.Refs {
			refs = append(refs, byte(slices.Index(log, played.LookupMessage(ref))))
		}
		if seat, _ := played.SeatOf(m.Author); m.Round > 0 {
			f.Add(byte(position), byte(seat), byte(m.Kind), m.Ballot, m.Index, refs, m.Body)
			f.Add(byte(position), byte(seat), byte(m.Kind+1), m.Ballot, m.Index-1, refs, []byte{})
		}
	}
	f.Fuzz(func(t *testing.T, position, seat, kind byte, ballot, index uint32, refs, body []byte) {
		table, _ := game.NewTable(log[0], games)
		d := game.UnsignedMessage{Round: 1, Ballot: ballot, Kind: game.Kind(kind), Index: index, Body: body}
		for _, ref := range refs[:min(len(refs), 5)] {
			d.Refs = append(d.Refs, log[int(ref)%len(log)].ID)
		}
		signer := tb.Nodes[int(seat)%len(tb.Nodes)]
		for _, m := range slices.Insert(slices.Clone(log), int(position)%len(log), signer.Secret.Sign(played.Scope(), d)) {
			table.IngestMessage(m)
		}
		for _, m := range table.Messages() {
			table.DescribeMessage(m)
		}
		v := table.BuildReport(1).(*dice.Verdict)
		if err := tb.checkBalances(v); err != nil || table.ConvictedSeats()&^game.NewSeatSet(signer.Index) != 0 {
			t.Errorf("%v, and convicted are %v", err, v.Convicted)
		}
	})
}
