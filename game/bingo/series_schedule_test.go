package bingo_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/sim"
)

// TestSeriesSchedules plays tables at which seats join, leave, vanish, return and
// are removed at random. In a third of them the opener turns hostile.
func TestSeriesSchedules(t *testing.T) { runSeeds(t, runSeriesSchedule) }

// A seriesRun is one schedule with changes of roster.
type seriesRun struct {
	*testTable
	rng *rand.Rand

	isOpenerHostile bool
	mayHaveRivals   bool // the opener has forced a successor while another caller could go on
	hasContinued    bool
	hasLostContact  bool // some node was killed, suspended or cut off
	finishedRounds  map[*game.Machine]map[int]game.Hash
	resultsByScope  map[scopedRound]game.Hash
}

type scopedRound struct {
	scope game.Hash
	round int
}

func newSeriesRun(seed uint64) *seriesRun {
	rng := rand.New(rand.NewPCG(seed, 3))
	s := tableSetup{
		seed: seed, seatCount: sim.Pick(rng, 2, 3, 3, 4, 5), freeSeatCount: sim.Pick(rng, 0, 1, 2),
		roundCount: sim.Pick(rng, 3, 4, 6), pace: sim.Pick(rng, 0, seriesPace, seriesPace),
	}
	s.callerCount = sim.Pick(rng, 1, 1, 2)
	run := &seriesRun{rng: rng, finishedRounds: map[*game.Machine]map[int]game.Hash{}, resultsByScope: map[scopedRound]game.Hash{}}
	s.beforeStep = run.actAsUser
	run.testTable = newSeries(s)
	run.MayFork = true // checkFinishedRounds is exact
	run.Net = sim.Network{Delay: sim.Pick(rng, time.Millisecond, 20*time.Millisecond, 100*time.Millisecond), Loss: sim.Pick(rng, 0, 0, 0.2)}
	return run
}

// actAsUser checks a node before each step, and answers what its screen asks.
func (run *seriesRun) actAsUser(n *sim.Node) {
	n.MayLoseSeat = true
	_ = n.Machine.SubmitCommand(game.FollowAlways{})
	if n.IsHonest {
		run.checkFinishedRounds(n)
	}
	if n.Index != 0 || !n.Table().HasRoster() {
		return
	}
	if len(n.Events) > 0 {
		if _, isStalled := n.Events[len(n.Events)-1].(game.Stalled); isStalled && n.Machine.SubmitCommand(game.Continue{}) == nil {
			run.hasContinued = true
			run.mayHaveRivals = run.mayHaveRivals || run.callerCount > 1
		}
	}
}

// checkFinishedRounds is G5: a finished round keeps its result at a node, and
// nodes that played it under one roster agree on it.
func (run *seriesRun) checkFinishedRounds(n *sim.Node) {
	t := n.Table()
	if run.finishedRounds[n.Machine] == nil {
		run.finishedRounds[n.Machine] = map[int]game.Hash{}
	}
	finished := run.finishedRounds[n.Machine]
	for round, dealID := range finished {
		if (run.mayHaveRivals || run.isOpenerHostile) && isRefuted(n, dealID) {
			delete(finished, round)
			continue
		}
		if round > t.LastRound() || t.ComputeProgress(round).Status != game.Finished {
			run.Failf("G5: %s had finished round %d, and no longer has", n.Nick, round)
			return
		}
	}
	for round := 1; t.HasRoster() && round <= t.LastRound(); round++ {
		if _, isKnown := finished[round]; isKnown || t.ComputeProgress(round).Status != game.Finished {
			continue
		}
		dealID := t.BuildReport(round).BaseVerdict().ResultHash
		finished[round] = dealID
		index, _ := t.FindIndex(dealID)
		deal, _ := t.ReadMessage(index)
		key := scopedRound{deal.Scope, round}
		if !run.mayHaveRivals && !run.isOpenerHostile {
			key.scope = game.Hash{} // all rosters lie on one path
		}
		if other, isKnown := run.resultsByScope[key]; isKnown && other != dealID {
			run.Failf("G5: %s finishes round %d with deal %s, and another node with %s", n.Nick, round, dealID.Code(), other.Code())
		}
		run.resultsByScope[key] = dealID
	}
}

// isRefuted reports whether a deal was made under a forced Close that n no longer
// follows, and n has sent no Accept under its roster.
func isRefuted(n *sim.Node, dealID game.Hash) bool {
	t := n.Table()
	index, _ := t.FindIndex(dealID)
	deal, _ := t.ReadMessage(index)
	if t.LookupRoster(deal.Scope).ForcedDepth() == 0 || len(t.OtherRosters()) == 0 {
		return false
	}
	for index := range t.MessageCount() {
		m, _ := t.ReadMessage(index)
		if m.Kind == dealing.KindAccept && m.Author == n.Secret.ID() && m.Scope == deal.Scope {
			return false
		}
	}
	return deal.Round > uint32(t.LastRound()) || t.BuildReport(int(deal.Round)).BaseVerdict().ResultHash != dealID
}

// changeSeats performs one random action of a user, or one fault.
func (run *seriesRun) changeSeats() {
	rng, opener := run.rng, run.Nodes[0]
	n := sim.Pick(rng, run.Nodes[1:]...)
	delay := time.Duration(rng.Int64N(int64(4 * messageTimeout)))
	restartLater := func(n *sim.Node) {
		if rng.IntN(2) == 0 {
			run.ScheduleAfter(delay, n.Start)
		}
	}
	submitIfUp := func(n *sim.Node, command game.Command) {
		if n.IsUp() {
			_ = n.SubmitCommand(command) // a user may type what does not apply
		}
	}
	leave := func(n *sim.Node) {
		submitIfUp(n, game.Leave{})
		restartLater(n)
	}
	kill := func(n *sim.Node) {
		if n.IsUp() {
			run.hasLostContact = true
			n.Kill()
			restartLater(n)
		}
	}
	forEachOfMost := func(action func(*sim.Node)) {
		for _, other := range run.Nodes[1:] {
			if rng.IntN(4) > 0 {
				action(other)
			}
		}
	}
	sim.Pick(rng,
		func() { run.AddLatecomer(fmt.Sprint("late", len(run.Nodes))) },
		func() { run.AddLatecomer(fmt.Sprint("late", len(run.Nodes))) },
		func() { leave(n) },
		func() { leave(n) },
		func() { kill(n) },
		func() { kill(n) },
		func() { forEachOfMost(leave) },
		func() { forEachOfMost(kill) },
		func() { submitIfUp(opener, game.RemoveSeat{Nick: n.Nick}) },
		func() { submitIfUp(opener, game.AdmitApplicant{Nick: n.Nick}) },
		func() {
			run.hasLostContact = true
			n.Suspend(delay)
		},
		func() {
			run.hasLostContact = true
			run.Partition(rng.Perm(len(run.Nodes))[:1+rng.IntN(2)]...)
			run.ScheduleAfter(delay, func() { run.Partition() })
		},
	)()
}

func runSeriesSchedule(seed uint64) error {
	run := newSeriesRun(seed)
	changeCount, probability := 1+run.rng.IntN(6), sim.Pick(run.rng, 0.01, 0.03, 0.1)
	isAttackDue := run.rng.IntN(3) == 0
	run.onSend = func(_ *sim.Node, m *game.Message) {
		switch {
		case m.Round == 0 || run.rng.Float64() > probability:
		case changeCount > 0:
			changeCount--
			run.ScheduleAfter(0, run.changeSeats)
		case isAttackDue:
			isAttackDue = false
			run.ScheduleAfter(0, run.attackAsOpener)
		}
	}
	err := run.playSeries()
	if err == nil && isAttackDue {
		run.attackAsOpener() // now that it knows every result
		err = run.Run(10*messageTimeout, nil)
	}
	if err == nil {
		err = run.checkSeriesEnd()
	}
	if err != nil {
		return fmt.Errorf("%w\n%d seats, %d callers, hostile opener: %t, changes %q", err, run.seatCount, run.callerCount, run.isOpenerHostile, run.describeChanges())
	}
	return nil
}

func (run *seriesRun) describeChanges() (changes []string) {
	for _, n := range run.Nodes {
		if n.IsUp() {
			return listChanges(n)
		}
	}
	return nil
}

// playSeries runs until every honest node that still has a session has its last verdict.
func (run *seriesRun) playSeries() error {
	isDone := func() bool {
		return !slices.ContainsFunc(run.listRunningNodes(), func(n *sim.Node) bool { return !n.Machine.IsDone() })
	}
	return errors.Join(run.Run(callerTimeout*3/4, isDone), run.Run(10*messageTimeout, nil))
}

func (run *seriesRun) listRunningNodes() []*sim.Node {
	return slices.DeleteFunc(slices.Clone(run.Nodes), func(n *sim.Node) bool { return !n.IsHonest || !n.IsUp() || n.Err != nil })
}

// checkSeriesEnd is G6 at every node and, with an honest opener, G8.
func (run *seriesRun) checkSeriesEnd() error {
	nodes := run.listRunningNodes()
	for _, n := range nodes {
		if err := checkChangesExplainTickets(n); err != nil {
			return err
		}
	}
	run.MayFork = run.isOpenerHostile || run.mayHaveRivals
	if len(nodes) > 0 {
		if err := nodes[int(run.seed)%len(nodes)].CheckAudit(); err != nil {
			return err
		}
	}
	if run.isOpenerHostile {
		return nil
	}
	opener := run.Nodes[0]
	if opener.Err != nil {
		return fmt.Errorf("G8: the opener has stopped: %w", opener.Err)
	}
	reports := opener.Table().BuildReports()
	mayAbandon := run.hasContinued && (run.hasLostContact || run.Net.Loss > 0) // departures alone cost no round
	for _, report := range reports {
		if v := report.BaseVerdict(); v.Status != game.Finished && (v.Status != game.Abandoned || !mayAbandon) {
			return fmt.Errorf("G8: round %d is %s: %s", v.Round, v.Status, v.Reason)
		}
	}
	if len(reports) != run.roundCount {
		return fmt.Errorf("G8: the table ended after %d of %d rounds", len(reports), run.roundCount)
	}
	for _, n := range nodes {
		if expected, actual := describeResults(opener), describeResults(n); expected != actual && !run.mayHaveRivals {
			return fmt.Errorf("G8: the opener has\n%s\nand %s has\n%s", expected, n.Nick, actual)
		}
	}
	return nil
}

func describeResults(n *sim.Node) (text string) {
	for _, report := range n.Table().BuildReports() {
		v := report.(*bingo.Verdict)
		text += fmt.Sprintf("round %d %s %v; ", v.Round, v.Status, v.Winners)
	}
	return text + fmt.Sprint(n.Table().ListMembershipChanges())
}

// checkChangesExplainTickets checks that no seat comes or goes unseen: the seats of
// each deal are those that the announced changes lead to.
func checkChangesExplainTickets(n *sim.Node) error {
	var seats []string
	changes := n.Table().ListMembershipChanges()
	for _, report := range n.Table().BuildReports() {
		v := report.(*bingo.Verdict)
		for ; len(changes) > 0 && changes[0].Round <= v.Round; changes = changes[1:] {
			gone := slices.Concat(changes[0].Left, changes[0].Removed)
			seats = slices.DeleteFunc(seats, func(nick string) bool { return slices.Contains(gone, nick) })
			if seats != nil {
				seats = append(seats, changes[0].Joined...)
			}
		}
		if len(v.Tickets) == 0 {
			continue
		}
		dealt := slices.Sorted(slices.Values(append(listHolders(v), v.LeftOut...)))
		slices.Sort(seats)
		if seats != nil && !slices.Equal(seats, dealt) {
			return fmt.Errorf("unseen change: %s has round %d dealt to %v, and its changes lead to %v", n.Nick, v.Round, dealt, seats)
		}
		seats = dealt
	}
	return nil
}
