package dice_test

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/cheat"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
)

// newManualTable returns a table that has begun, and whose players bet only on a command.
func newManualTable(t *testing.T, config tableConfig) *testTable {
	t.Helper()
	config.choose = func(*sim.Node, *testTable) {}
	tb := newTable(config)
	tb.waitUntilReady(t, tb.Nodes[bob], messageTimeout)
	return tb
}

func (tb *testTable) addLatecomer(nick string) *sim.Node {
	tb.latecomerCount++
	return tb.AddLatecomer(nick)
}

func submit(t *testing.T, n *sim.Node, command game.Command) {
	t.Helper()
	if err := n.SubmitCommand(command); err != nil {
		t.Fatalf("%s: %s: %v", n.Nick, command.CommandName(), err)
	}
}

func (tb *testTable) waitUntil(t *testing.T, timeout time.Duration, description string, condition func() bool) {
	t.Helper()
	tb.run(t, timeout, condition)
	if !condition() {
		t.Fatalf("expected %s within %v; the table is %v", description, timeout, tb.Nodes[tb.house].Table().DescribeWait(1))
	}
}

func (tb *testTable) waitUntilReady(t *testing.T, n *sim.Node, timeout time.Duration) {
	t.Helper()
	tb.waitUntil(t, timeout, n.Nick+" to be ready", func() bool { return n.IsUp() && buildState(n).CanBet })
}

// playBets makes n place count equal bets, each without a wait for a timeout.
func (tb *testTable) playBets(t *testing.T, n *sim.Node, count int) {
	t.Helper()
	for range count {
		tb.waitUntilReady(t, n, messageTimeout/2)
		submit(t, n, dice.PlaceBet{Wager: "red", Stake: 10})
	}
	tb.waitUntilReady(t, n, messageTimeout/2)
}

// requireChanges checks the house's changes of seats, each as "+joined -left xremoved".
func (tb *testTable) requireChanges(t *testing.T, expected ...string) {
	t.Helper()
	var actual []string
	for _, c := range tb.Nodes[tb.house].Table().ListMembershipChanges() {
		actual = append(actual, fmt.Sprintf("+%v -%v x%v", c.Joined, c.Left, c.Removed))
	}
	if !slices.Equal(actual, expected) {
		t.Fatalf("the changes are %q, expected %q", actual, expected)
	}
}

func TestLatecomerPlaysAndBalancesCarryOver(t *testing.T) {
	tb := newManualTable(t, tableConfig{freeSeats: 1, watchers: 1})
	player := tb.Nodes[bob]
	tb.playBets(t, player, 3)
	before := buildState(player).Own
	latecomer := tb.addLatecomer("zoe")
	tb.waitUntilReady(t, latecomer, messageTimeout/2)
	tb.waitUntilReady(t, player, messageTimeout/2)
	after, opening := buildState(player).Own, buildState(latecomer).Own
	if after.Chips != before.Chips || after.Bets != 3 || len(after.Recent) != 3 || after.Bank != before.Bank/2 || opening.Balances != (dice.Balances{Chips: 1000, Bank: before.Bank / 2}) {
		t.Fatalf("bob has %+v and zoe %+v, expected equal shares and bob's chips from %+v", after, opening, before)
	}
	tb.playBets(t, latecomer, 2)
	tb.playBets(t, player, 2)
	submit(t, tb.Nodes[alice], game.EndSeries{})
	v := tb.expectVerdict(t, game.Finished, nil, nil)
	tb.requireChanges(t, "+[zoe] -[] x[]")
	if len(betsOf(v, "bob")) != 5 || len(betsOf(v, "zoe")) != 2 {
		t.Fatalf("the bets are %+v, expected 5 of bob and 2 of zoe", v.Bets)
	}
	for _, record := range betsOf(v, "bob") {
		steps, err := dice.QueryBetSteps(bob, record.Index)(player.Table())
		if err != nil || steps[len(steps)-2].Value != record.Outcome {
			t.Errorf("bet %d recomputes as %v, %v; expected outcome %s", record.Index, steps, err, record.Outcome)
		}
	}
}

func TestAutomaticBetsCountAcrossRosters(t *testing.T) {
	tb := newTable(tableConfig{freeSeats: 1, bets: 40})
	tb.onceAtStep(dice.KindMove, 3, func(*sim.Node, *game.Message) { tb.ScheduleAfter(0, func() { tb.addLatecomer("zoe") }) })
	v := tb.expectVerdict(t, game.Finished, nil, nil)
	if len(betsOf(v, "bob")) != 40 || len(betsOf(v, "zoe")) != 40 {
		t.Fatalf("bob has %d bets and zoe %d, expected 40 each", len(betsOf(v, "bob")), len(betsOf(v, "zoe")))
	}
}

func TestJoiningAgainGivesNoNewChips(t *testing.T) {
	for name, rejoin := range map[string]func(*testTable) *sim.Node{
		"same key": func(tb *testTable) *sim.Node { tb.Nodes[bob].Start(); return tb.Nodes[bob] },
		"new key":  func(tb *testTable) *sim.Node { return tb.AddLatecomer("bob") },
	} {
		t.Run(name, func(t *testing.T) {
			tb := newManualTable(t, tableConfig{players: 2})
			player := tb.Nodes[bob]
			tb.playBets(t, player, 2)
			submit(t, player, dice.PlaceBet{Wager: "red", Stake: 10})
			submit(t, player, game.Leave{}) // with an open bet
			tb.waitUntil(t, messageTimeout/2, "bob to exit", func() bool { return !player.IsUp() })
			tb.playBets(t, tb.Nodes[carol], 1)
			chips := betsOf(tb.Nodes[alice].Table().BuildReport(1).(*dice.Verdict), "bob")[2].Balance
			if actual, expected := buildState(tb.Nodes[alice]).HouseGain, tb.Nodes[alice].Table().BuildReport(1).(*dice.Verdict).Chips["alice"]; actual != expected {
				t.Errorf("the house shows a gain of %d after bob has left, expected %d", actual, expected)
			}
			player = rejoin(tb)
			tb.waitUntilReady(t, player, messageTimeout)
			if own := buildState(player).Own; own.Chips != chips || own.Bets != 3 {
				t.Fatalf("bob has %+v, expected %d chips after 3 bets", own, chips)
			}
			tb.playBets(t, player, 1)
			submit(t, tb.Nodes[alice], dice.CloseTable{})
			tb.expectVerdict(t, game.Finished, nil, nil)
			tb.requireChanges(t, "+[] -[bob] x[]", "+[bob] -[] x[]")
		})
	}
}

func TestOpenerRemovesAPlayer(t *testing.T) {
	tb := newManualTable(t, tableConfig{players: 2})
	removed := tb.Nodes[carol]
	removed.MayLoseSeat = true
	tb.playBets(t, removed, 1)
	submit(t, tb.Nodes[alice], game.RemoveSeat{Nick: "carol"})
	tb.waitUntil(t, messageTimeout/2, "carol to stop", func() bool { return removed.Err != nil })
	removed.Kill()
	if err := tb.Nodes[alice].SubmitCommand(game.RemoveSeat{Nick: "bob"}); err == nil || !strings.Contains(err.Error(), "no player") {
		t.Errorf("removing the last player gives error %v, expected a refusal", err)
	}
	if err := tb.Nodes[alice].SubmitCommand(game.ChangeSettings{Settings: wire.Encode(dice.DefaultSettings(5))}); err == nil {
		t.Error("the settings were changed")
	}
	tb.playBets(t, tb.Nodes[bob], 1)
	submit(t, tb.Nodes[alice], game.EndSeries{})
	if v := tb.expectVerdict(t, game.Finished, nil, nil); len(v.Bets) != 2 {
		t.Errorf("the bets are %+v, expected carol's and bob's", v.Bets)
	}
	tb.requireChanges(t, "+[] -[] x[carol]")
}

func TestVanishedPlayerDelaysOneHandoverAndComesBack(t *testing.T) {
	for witnessCount := range 2 {
		tb := newManualTable(t, tableConfig{players: 2, witnesses: witnessCount})
		vanished := tb.Nodes[carol]
		tb.playBets(t, vanished, 1)
		chips := buildState(vanished).Own.Chips
		vanished.Kill()
		submit(t, tb.Nodes[alice], game.RemoveSeat{Nick: "carol"})
		latecomer := tb.addLatecomer("zoe")
		tb.waitUntilReady(t, latecomer, 3*messageTimeout)
		tb.playBets(t, latecomer, 1)
		tb.Nodes[bob].Kill()
		tb.waitUntil(t, 2*idleTimeout, "bob's seat to be freed", func() bool { return tb.Nodes[alice].Table().CountFreeSeats() == 1 })
		tb.Nodes[bob].Start()
		tb.waitUntilReady(t, tb.Nodes[bob], 2*messageTimeout)
		submit(t, tb.Nodes[alice], game.EndSeries{})
		if v := tb.expectVerdict(t, game.Finished, nil, []string{"carol"}); v.Chips["carol"] != chips-1000 {
			t.Errorf("carol gains %d, expected %d", v.Chips["carol"], chips-1000)
		}
	}
}

func TestHouseLeavesAfterClosingTheTable(t *testing.T) {
	for _, isHandover := range []bool{false, true} {
		tb := newManualTable(t, tableConfig{players: 2, freeSeats: 1})
		if isHandover {
			tb.addLatecomer("zoe")
			tb.waitUntil(t, messageTimeout, "a handover", func() bool { return buildState(tb.Nodes[alice]).IsChangingSeats })
		} else {
			submit(t, tb.Nodes[bob], dice.PlaceBet{Wager: "red", Stake: 10})
		}
		submit(t, tb.Nodes[alice], game.Leave{})
		tb.waitUntil(t, messageTimeout/2, "every node to be done", func() bool { return !tb.Nodes[alice].IsUp() && tb.IsDone() })
		tb.expectVerdict(t, game.Finished, nil, nil)
	}
}

func TestHandoverHidesNoOwedAnswer(t *testing.T) {
	// The house closes bob out as absent in place of an answer, and hands over.
	closeInsteadOfAnswer := tamperAtStep(dice.KindReply, 2, func(t *game.Table, d game.UnsignedMessage) []game.UnsignedMessage {
		if bet := t.LookupMessage(d.Refs[0]); bet.Kind == dice.KindMove {
			d.Refs, d.Body = bet.Refs, wire.Encode(dice.Close{Absent: true})
		}
		return []game.UnsignedMessage{d}
	})
	tb := newManualTable(t, tableConfig{players: 2, freeSeats: 1, cheats: map[int]game.OutboxMiddleware{alice: closeInsteadOfAnswer}})
	tb.playBets(t, tb.Nodes[bob], 1)
	submit(t, tb.Nodes[bob], dice.PlaceBet{Wager: "red", Stake: 10})
	tb.waitUntilReady(t, tb.addLatecomer("zoe"), messageTimeout)
	tb.run(t, messageTimeout, nil)
	submit(t, tb.Nodes[alice], game.EndSeries{})
	if v, err := tb.runToVerdict(); err != nil || v.Status != game.Unfinished || v.Reason != "alice owes an answer to bet 2 of bob" {
		t.Fatalf("got verdict %+v and error %v, expected an owed answer", v, err)
	}
}

func TestForfeitAndConvictionOutlastTheirRoster(t *testing.T) {
	dropBobsAnswer := tamperAtStep(dice.KindReply, 1, func(*game.Table, game.UnsignedMessage) []game.UnsignedMessage { return nil })
	tb := newManualTable(t, tableConfig{players: 3, witnesses: 1, cheats: map[int]game.OutboxMiddleware{alice: dropBobsAnswer, carol: newCheat(cheat.Equivocate)}})
	submit(t, tb.Nodes[carol], dice.PlaceBet{Wager: "red", Stake: 10})
	submit(t, tb.Nodes[bob], dice.PlaceBet{Wager: "red", Stake: 10})
	submit(t, tb.Nodes[bob], game.Leave{})
	tb.Nodes[carol].MayLoseSeat = true
	tb.run(t, 4*messageTimeout, nil)
	submit(t, tb.Nodes[alice], game.EndSeries{})
	v := tb.expectVerdict(t, game.Finished, []string{"carol equivocate"}, []string{"alice"})
	tb.requireChanges(t, "+[] -[bob] x[carol]")
	if bets := betsOf(v, "bob"); len(bets) != 1 || bets[0].Forfeit != dice.Withheld {
		t.Errorf("bob's bets are %+v, expected one forfeit", bets)
	}
}

// Each schedule has random bets, joins, departures, crashes and restarts.
func TestRandomJoinsLeavesAndKills(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { runRandomSeries(t, tableConfig{seed: seed, players: 2, freeSeats: 2}) })
		t.Run(fmt.Sprint("witnessed seed ", seed), func(t *testing.T) { runRandomSeries(t, tableConfig{seed: seed, players: 4, witnesses: 1}) })
	}
}

func runRandomSeries(t *testing.T, config tableConfig) {
	tb := newManualTable(t, config)
	tb.Net.Delay = 20 * time.Millisecond
	var shown []dice.Record
	checkVerdict, messageByNonce := tb.OnEvent, map[game.Hash]game.Hash{}
	tb.OnEvent = func(n *sim.Node, event game.Event) {
		checkVerdict(n, event)
		if record, isRecord := event.(dice.Record); isRecord {
			shown = append(shown, record)
		}
	}
	tb.onSend = func(n *sim.Node, m *game.Message) {
		if bet, err := wire.Decode[dice.Bet](m.Body); m.Kind == dice.KindMove && err == nil {
			if cmp.Or(messageByNonce[bet.Nonce], m.ID) != m.ID {
				tb.Failf("%s repeats nonce %.8s", n.Nick, bet.Nonce)
			}
			messageByNonce[bet.Nonce] = m.ID
		}
	}
	for range 80 {
		// Bob only bets, so that the table stays open.
		switch n, action := sim.Pick(tb.Rand, tb.Nodes...), tb.Rand.IntN(10); {
		case !n.IsUp():
			n.Start()
		case action == 0 && tb.latecomerCount < config.freeSeats:
			tb.addLatecomer(fmt.Sprint("late", tb.latecomerCount))
		case action <= 2 && n.Index > bob:
			submit(t, n, game.Leave{})
		case action == 3 && n.Index != bob && (n.Index != alice || config.witnesses == 0): // a dead house would forfeit bob's bet
			n.Kill()
		default:
			_ = n.SubmitCommand(dice.PlaceBet{Wager: "red", Stake: 10}) // refused unless n can bet
		}
		tb.run(t, sim.Pick(tb.Rand, time.Millisecond, 10*time.Millisecond, 50*time.Millisecond, messageTimeout/2, 2*messageTimeout), nil)
	}
	for _, n := range tb.Nodes {
		if n.Index == alice || config.witnesses > 0 { // closing a player out needs the witness
			n.Start()
		}
	}
	tb.run(t, 5*messageTimeout, nil)
	if tb.Nodes[alice].Table().IsOver() {
		t.Fatal("the table is over, although bob has not left")
	}
	submit(t, tb.Nodes[alice], game.EndSeries{})
	v, err := tb.runToVerdict()
	if err != nil {
		t.Fatal(err)
	}
	if v.Status != game.Finished || len(v.Convicted) > 0 {
		t.Fatalf("the verdict is %s with convictions %v, expected finished with none", v.Summary(), v.Convicted)
	}
	for _, record := range shown {
		if bets := betsOf(v, record.Player); len(bets) < record.Index || bets[record.Index-1].Balance != record.Balance {
			t.Fatalf("a node showed %+v, which the verdict lacks", record)
		}
	}
	t.Logf("%d bets under %d rosters", len(v.Bets), 1+len(tb.Nodes[alice].Table().ListMembershipChanges()))
}

func TestBetDuringAHandoverIsPlayedOrRefused(t *testing.T) {
	tb := newManualTable(t, tableConfig{freeSeats: 1})
	player := tb.Nodes[bob]
	var call *game.Message
	tb.Net.Block = func(m *game.Message, to *sim.Node) bool {
		if m.Kind == dice.KindCall {
			call = m
		}
		return m.Kind == dice.KindCall && to == player
	}
	tb.addLatecomer("zoe")
	tb.waitUntil(t, messageTimeout, "a call", func() bool { return call != nil })
	if err := placeBet(player, "red", 10); err != nil { // queued until the next step
		t.Fatal(err)
	}
	tb.Net.Block = nil
	player.Deliver(call)
	tb.waitUntil(t, messageTimeout, "a refusal", func() bool { return errors.Is(placeBet(player, "red", 10), dice.ErrChangingSeats) })
	tb.waitUntilReady(t, player, messageTimeout)
	if own := buildState(player).Own; own.Bets != 1 || player.Table().Depth() != 1 {
		t.Fatalf("bob has %d bets at depth %d, expected 1 and 1", own.Bets, player.Table().Depth())
	}
}

// recordLeftEvents returns a map, by node nick, to which it adds each Left event for bob.
func (tb *testTable) recordLeftEvents() map[string][]dice.Left {
	eventsByNick, checkVerdict := map[string][]dice.Left{}, tb.OnEvent
	tb.OnEvent = func(n *sim.Node, event game.Event) {
		checkVerdict(n, event)
		if left, isLeft := event.(dice.Left); isLeft && left.Nick == "bob" {
			eventsByNick[n.Nick] = append(eventsByNick[n.Nick], left)
		}
	}
	return eventsByNick
}

func TestDepartBeforeLeaveIsNoAbsence(t *testing.T) {
	for seed := range uint64(4) {
		for witnessCount := range 2 {
			t.Run(fmt.Sprintf("seed %d with %d witnesses", seed, witnessCount), func(t *testing.T) {
				tb := newManualTable(t, tableConfig{seed: seed, players: 2, witnesses: witnessCount})
				tb.playBets(t, tb.Nodes[bob], 1)
				eventsByNick := tb.recordLeftEvents()
				var leave *game.Message
				tb.onceAtStep(dice.KindMove, 2, func(_ *sim.Node, m *game.Message) { leave = m })
				tb.Net.Block = func(m *game.Message, _ *sim.Node) bool { return leave != nil && m.ID == leave.ID }
				submit(t, tb.Nodes[bob], game.Leave{})
				tb.run(t, messageTimeout/4, nil)
				if !tb.Nodes[alice].Table().DepartedSeats().Has(bob) && tb.Nodes[alice].Table().Depth() == 0 {
					t.Fatal("the house lacks bob's Depart, expected it before bob's Leave")
				}
				tb.Net.Block = nil
				for _, n := range tb.Nodes {
					if n.Index != bob {
						n.Deliver(leave)
					}
				}
				tb.run(t, messageTimeout/4, nil)
				tb.playBets(t, tb.Nodes[carol], 1)
				submit(t, tb.Nodes[alice], game.EndSeries{})
				tb.expectVerdict(t, game.Finished, nil, nil)
				tb.requireChanges(t, "+[] -[bob] x[]")
				for _, nick := range []string{"alice", "carol"} {
					if expected := []dice.Left{{Nick: "bob"}}; !slices.Equal(eventsByNick[nick], expected) {
						t.Errorf("%s emits %+v, expected %+v", nick, eventsByNick[nick], expected)
					}
				}
			})
		}
	}
}

func TestDepartWithoutLeaveIsNoAbsence(t *testing.T) {
	for witnessCount := range 2 {
		tb := newManualTable(t, tableConfig{players: 2, witnesses: witnessCount})
		eventsByNick := tb.recordLeftEvents()
		tb.Net.Block = func(m *game.Message, _ *sim.Node) bool { return m.StepID == step(dice.KindMove, 1) }
		submit(t, tb.Nodes[bob], game.Leave{})
		tb.waitUntil(t, 3*messageTimeout, "a Left event", func() bool { return len(eventsByNick["alice"]) > 0 })
		if expected := []dice.Left{{Nick: "bob"}}; !slices.Equal(eventsByNick["alice"], expected) {
			t.Errorf("with %d witnesses alice emits %+v, expected %+v", witnessCount, eventsByNick["alice"], expected)
		}
	}
}

func TestLeaveAfterAnAbsenceEmitsNoSecondLeft(t *testing.T) {
	tb := newManualTable(t, tableConfig{})
	eventsByNick := tb.recordLeftEvents()
	var leave *game.Message
	tb.onceAtStep(dice.KindMove, 1, func(_ *sim.Node, m *game.Message) { leave = m })
	tb.Net.Block = func(m *game.Message, _ *sim.Node) bool { return leave != nil && m.ID == leave.ID }
	submit(t, tb.Nodes[alice], dice.CloseTable{})
	tb.waitUntil(t, 2*idleTimeout, "bob to be closed out", func() bool { return len(eventsByNick["alice"]) > 0 })
	tb.Nodes[alice].Deliver(leave)
	tb.run(t, messageTimeout, nil)
	if expected := []dice.Left{{Nick: "bob", Absent: true}}; !slices.Equal(eventsByNick["alice"], expected) || len(eventsByNick["bob"]) != 1 {
		t.Errorf("the events are %+v, expected %+v at alice and 1 at bob", eventsByNick, expected)
	}
}
