package dice_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/dice/wager"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

func asHouse(w game.OutboxMiddleware) map[int]game.OutboxMiddleware {
	return map[int]game.OutboxMiddleware{alice: w}
}
func asPlayer(w game.OutboxMiddleware) map[int]game.OutboxMiddleware {
	return map[int]game.OutboxMiddleware{bob: w}
}

// expectForfeit checks that bob's bets are the honest ones up to n, and that n
// is the last and forfeit. checkBooks has seen that it pays the largest prize.
func expectForfeit(t *testing.T, v *dice.Verdict, honest []dice.Record, n int, reason dice.Forfeit) {
	t.Helper()
	got := betsOf(v, "bob")
	if len(got) != n || got[n-1].Forfeit != reason || got[n-1].Placed != honest[n-1].Placed || got[n-1].Payout < honest[n-1].Payout {
		t.Fatalf("bob's bets are %+v; expected bet %d forfeit for %s", got, n, reason)
	}
	expectBets(t, v, append(honest[:n-1:n-1], got[n-1]))
}

func findFirstWin(t *testing.T, bets []dice.Record) int {
	t.Helper()
	position := slices.IndexFunc(bets, func(r dice.Record) bool { return r.Payout > r.Stake })
	if position < 0 {
		t.Fatal("bob never wins")
	}
	return position + 1
}

func TestFalseSignatureIsConvictedAndPays(t *testing.T) {
	for _, witnesses := range []int{0, 1} {
		s := tableConfig{witnesses: witnesses, cheats: asHouse(newCheat(cheat.Signature))}
		expectForfeit(t, newTable(s).expectVerdict(t, game.Finished, []string{"alice signature"}, nil), playHonestBets(t, s), 1, dice.Forged)
	}
	for name, body := range map[string]func(*game.Table, []byte) []byte{
		"one bit": func(_ *game.Table, s []byte) []byte {
			s[9] ^= 1
			return s
		},
		"empty":             func(*game.Table, []byte) []byte { return nil },
		"an earlier answer": func(t *game.Table, _ []byte) []byte { return findMessage(t, dice.KindReply, 1).Body },
	} {
		t.Run(name, func(t *testing.T) {
			s := tableConfig{cheats: asHouse(tamperAtStep(dice.KindReply, 3, func(t *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
				d.Body = body(t, d.Body)
				return []game.UnsignedMessage{d}
			}))}
			expectForfeit(t, newTable(s).expectVerdict(t, game.Finished, []string{"alice signature"}, nil), playHonestBets(t, s), 3, dice.Forged)
		})
	}
}

// Whichever of two answers each node receives first, all agree, and bob gets no
// less than the true one pays.
func TestSecondAnswerDoesNotReducePayout(t *testing.T) {
	s := tableConfig{watchers: 2, cheats: asHouse(tamperAtStep(dice.KindReply, 2, func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		return []game.UnsignedMessage{d, {StepID: d.StepID, Refs: d.Refs, Body: []byte("second")}}
	}))}
	honest := playHonestBets(t, s)
	for seed := range uint64(6) {
		s.seed = 2 * seed
		if got := betsOf(newTable(s).expectVerdict(t, game.Finished, []string{"alice equivocate"}, nil), "bob"); got[1].Payout < honest[1].Payout {
			t.Errorf("bet 2 pays %d", got[1].Payout)
		}
	}
}

func TestCloseDoesNotOverrideAnswer(t *testing.T) {
	s := tableConfig{cheats: asHouse(newCheat(cheat.Equivocate))}
	v := newTable(s).expectVerdict(t, game.Finished, []string{"alice equivocate"}, nil)
	expectBets(t, v, playHonestBets(t, s)[:max(1, len(v.Bets))])
}

func TestInvalidKeyProofIsRejected(t *testing.T) {
	tb := newTable(tableConfig{cheats: asHouse(tamperAll(func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if proof, err := wire.Decode[signidice.Proof](d.Body); err == nil {
			proof.Roots[8][0] ^= 1
			d.Body = wire.Encode(proof)
		}
		return []game.UnsignedMessage{d}
	}))})
	expectBets(t, tb.expectVerdict(t, game.Finished, []string{"alice key"}, nil), nil)
}

func TestWithheldAnswerPaysWithWitnesses(t *testing.T) {
	for _, witnesses := range []int{1, 3} {
		s := tableConfig{witnesses: witnesses, bets: 20, cheats: asHouse(newCheat(cheat.Withhold))}
		tb, honest := newTable(s), playHonestBets(t, s)
		if witnesses == 3 {
			tb.onceAtStep(dice.KindMove, 1, func(*sim.Node, *game.Message) { tb.Nodes[2].Kill() })
		}
		expectForfeit(t, tb.expectVerdict(t, game.Finished, nil, []string{"alice"}), honest, findFirstWin(t, honest), dice.Withheld)
	}
}

func TestWithheldAnswerIsOwedWithoutAMajorityOfWitnesses(t *testing.T) {
	for _, witnesses := range []int{0, 2} {
		s := tableConfig{witnesses: witnesses, bets: 20, cheats: asHouse(newCheat(cheat.Withhold))}
		tb, honest := newTable(s), playHonestBets(t, s)
		if warned := strings.HasPrefix(tb.Nodes[bob].Table().DescribeTrustModel(), "No witness"); warned != (witnesses == 0) {
			t.Errorf("with %d witnesses, players are told: %s", witnesses, tb.Nodes[bob].Table().DescribeTrustModel())
		}
		if witnesses > 0 {
			tb.onceAtStep(dice.KindMove, 1, func(*sim.Node, *game.Message) { tb.Nodes[2].Kill() })
		}
		tb.run(t, 10*messageTimeout, tb.IsDone)
		if !tb.IsDone() {
			t.Error("the verdict waits for the longest pause")
		}
		v, n := tb.expectVerdict(t, game.Unfinished, nil, []string{"alice"}), findFirstWin(t, honest)
		expectBets(t, v, honest[:n-1])
		if expected := fmt.Sprintf("alice owes an answer to bet %d of bob", n); v.Reason != expected || !slices.Equal(v.Owed, []dice.Placed{honest[n-1].Placed}) {
			t.Errorf("the verdict says %q, and owed are %+v", v.Reason, v.Owed)
		}
	}
}

// Having seen the result, the house closes the channel as if the bet had not come.
func TestHouseCannotReplaceAnswerWithClose(t *testing.T) {
	closing := func(absent bool) map[int]game.OutboxMiddleware {
		return asHouse(tamperAtStep(dice.KindReply, 2, func(t *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
			return []game.UnsignedMessage{{StepID: d.StepID, Refs: t.LookupMessage(d.Refs[0]).Refs, Body: wire.Encode(dice.Close{Absent: absent})}}
		}))
	}
	for _, absent := range []bool{false, true} {
		if v := newTable(tableConfig{cheats: closing(absent)}).expectVerdict(t, game.Unfinished, nil, []string{"alice"}); len(v.Owed) != 1 {
			t.Errorf("owed are %v", v.Owed)
		}
		s, convicted := tableConfig{witnesses: 1, cheats: closing(absent)}, []string(nil)
		if absent {
			convicted = []string{"alice protocol"} // it references no Late
		}
		expectForfeit(t, newTable(s).expectVerdict(t, game.Finished, convicted, []string{"alice"}), playHonestBets(t, s), 2, dice.Withheld)
	}
}

func TestTwoBetsWithOneIndexConvict(t *testing.T) {
	for seed := range uint64(4) {
		v := newTable(tableConfig{seed: seed, players: 2, witnesses: int(seed / 2), cheats: asPlayer(newCheat(cheat.Equivocate))}).expectVerdict(t, game.Finished, []string{"bob equivocate"}, nil)
		if len(betsOf(v, "bob")) > 1 || len(betsOf(v, "carol")) != 6 {
			t.Errorf("the bets are %+v", v.Bets)
		}
	}
}

// After the game, bob signs something else in place of a bet that he knows.
func TestPlayerCannotRevokeBet(t *testing.T) {
	for _, n := range []uint32{1, 3, 6} {
		for _, body := range [][]byte{nil, wire.Encode(dice.Bet{Wager: "red", Stake: 1})} {
			tb := newTable(tableConfig{watchers: 1})
			honest := tb.expectVerdict(t, game.Finished, nil, nil)
			first := findMessage(tb.Nodes[bob].Table(), dice.KindMove, n)
			tb.sendAs(bob, game.UnsignedMessage{StepID: first.StepID, Refs: first.Refs, Body: body})
			expectBets(t, tb.expectVerdict(t, game.Finished, []string{"bob equivocate"}, nil), honest.Bets)
		}
	}
}

// The house answers late, after the witnesses have said so. bob plays on, and
// only afterwards claims the forfeit, which would undo his later bets.
func TestPlayerCannotClaimAfterPlayingOn(t *testing.T) {
	s := tableConfig{witnesses: 1}
	tb := newTable(s)
	var late *game.Message
	tb.Net.Block = func(m *game.Message, to *sim.Node) bool {
		if m.Author == tb.Nodes[2].Secret.ID() && m.Index == 4 && m.Refs[0] == findMessage(tb.Nodes[2].Table(), dice.KindMove, 2).ID {
			late = m
			return findMessage(to.Table(), dice.KindReply, 0) != nil && buildState(to).Players[0].Bets < 3
		}
		return m.StepID == step(dice.KindReply, 2) && late == nil
	}
	expectBets(t, tb.expectVerdict(t, game.Finished, nil, nil), playHonestBets(t, s))
	tb.sendAs(bob, game.UnsignedMessage{StepID: step(dice.KindMove, 3), Refs: []game.Hash{late.Refs[0], late.ID}})
	expectBets(t, tb.expectVerdict(t, game.Finished, []string{"bob equivocate"}, nil), playHonestBets(t, s))
}

func TestEquivocationByHouseAndPlayerForks(t *testing.T) {
	tb := newTable(tableConfig{watchers: 1})
	tb.expectVerdict(t, game.Finished, nil, nil)
	tb.MayFork = true
	table, first := tb.Nodes[bob].Table(), findMessage(tb.Nodes[bob].Table(), dice.KindMove, 2)
	b := dice.Bet{Wager: "red", Stake: 1}
	second := tb.Nodes[bob].Secret.Sign(table.Scope(), game.UnsignedMessage{StepID: first.StepID, Refs: first.Refs, Body: wire.Encode(b)})
	tb.sendAs(bob, second.UnsignedMessage)
	tb.run(t, messageTimeout, nil)
	signature := dice.DeriveCachedHouseKey(tb.Nodes[alice].Secret, table.ID()).Sign(b.Digest(table.ID(), second.Author, 2))
	tb.sendAs(alice, game.UnsignedMessage{StepID: step(dice.KindReply, 2), Refs: []game.Hash{second.ID}, Body: signature})
	tb.expectVerdict(t, game.Forked, []string{"alice equivocate", "bob equivocate"}, nil)
}

func TestReplayedBet(t *testing.T) {
	s := tableConfig{players: 2, watchers: 1}
	honest := playHonestBets(t, s)
	t.Run("the same message counts once", func(t *testing.T) {
		tb := newTable(s)
		tb.onceAtStep(dice.KindMove, 4, func(n *sim.Node, _ *game.Message) { tb.Publish(n, findMessage(n.Table(), dice.KindMove, 1)) })
		expectBets(t, tb.expectVerdict(t, game.Finished, nil, nil), honest)
	})
	t.Run("from another table it is refused", func(t *testing.T) {
		thisTable, otherTable := newTable(s), newTable(tableConfig{players: 2, seed: 1})
		thisTable.expectVerdict(t, game.Finished, nil, nil)
		otherTable.expectVerdict(t, game.Finished, nil, nil)
		// Its scope could be that of a successor roster, so it stays in the pool.
		table, replayed := thisTable.Nodes[alice].Table(), findMessage(otherTable.Nodes[bob].Table(), dice.KindMove, 1)
		if result := table.IngestMessage(replayed); result != game.Redundant || table.LookupMessage(replayed.ID) != nil {
			t.Errorf("the ingest result is %v, expected a message that is neither accepted nor relayed", result)
		}
	})
	t.Run("under a new number it has a new result", func(t *testing.T) {
		s := s
		s.cheats = asPlayer(tamperAtStep(dice.KindMove, 2, func(t *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
			d.Body = findMessage(t, dice.KindMove, 1).Body
			return []game.UnsignedMessage{d}
		}))
		tb := newTable(s)
		tb.expectVerdict(t, game.Finished, nil, nil)
		table := tb.Nodes[alice].Table()
		if slices.Equal(findMessage(table, dice.KindReply, 1).Body, findMessage(table, dice.KindReply, 2).Body) {
			t.Error("the signature is the same")
		}
	})
	t.Run("on an old answer it convicts", func(t *testing.T) {
		s := s
		s.cheats = asPlayer(tamperAtStep(dice.KindMove, 3, func(t *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
			old := findMessage(t, dice.KindMove, 1)
			return []game.UnsignedMessage{{StepID: d.StepID, Refs: old.Refs, Body: old.Body}}
		}))
		expectBets(t, newTable(s).expectVerdict(t, game.Finished, []string{"bob protocol"}, nil), honest[:2])
	})
}

func TestBetPastALimitConvicts(t *testing.T) {
	for reason, b := range map[string]dice.Bet{
		"a stake is 2 to 60 chips, not 61":    {Wager: "red", Stake: 61},
		"not 1":                               {Wager: "red", Stake: 1},
		"not -5":                              {Wager: "red", Stake: -5},
		"not 9223372036854775807":             {Wager: "slots", Stake: 1<<63 - 1},
		"more than the balance of 50 chips":   {Wager: "red", Stake: 51},
		"could win 1015, and the house has o": {Wager: "straight 7", Stake: 29},
		"expected a canonical wager name":     {Wager: "Red", Stake: 5},
	} {
		tb := newTable(tableConfig{
			settings: func(s *dice.Settings) { s.Chips, s.Bankroll, s.MinStake, s.MaxStake = 50, 1000, 2, 60 },
			cheats: asPlayer(tamperAtStep(dice.KindMove, 1, func(_ *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
				d.Body = wire.Encode(b)
				return []game.UnsignedMessage{d}
			})),
		})
		if v := tb.expectVerdict(t, game.Finished, []string{"bob protocol"}, nil); len(v.Bets) > 0 || !strings.Contains(v.Convicted[0].Detail, reason) {
			t.Errorf("%+v: %s, with bets %v", b, v.Convicted[0].Detail, v.Bets)
		}
	}
}

// Five players at once stake all that the house can cover, on a bet that wins
// 99 times in 100. They take the whole bankroll, and not a chip more.
func TestParallelBetsCannotOverdrawTheBankroll(t *testing.T) {
	tb := newTable(tableConfig{
		players:  5,
		settings: func(s *dice.Settings) { s.Bankroll, s.Pays.Dice = 1253, 198 },
		choose: func(n *sim.Node, _ *testTable) {
			if buildState(n).CanBet {
				stake := wager.Chips(100)
				for stake > 0 && placeBet(n, "under 100", stake) != nil {
					stake--
				}
				if stake == 0 {
					submitIfAllowed(n, dice.Leave{})
				}
			}
		},
	})
	if v := tb.expectVerdict(t, game.Finished, nil, nil); v.Chips["alice"] != -1250 {
		t.Errorf("the chips are %v", v.Chips)
	}
}
