package bingo_test

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/sim"
)

// history is what the invariants of a coalition schedule remember.
type history struct {
	repairTime   time.Duration         // when the last network fault is over
	roundStarts  map[int]time.Duration // when each round had its first message
	results      map[int]game.Hash     // the deal of each round that some honest node has finished
	finished     map[*game.Machine]int // how many rounds each has finished
	checkedDeals map[game.Hash]bool    // that the coalition cannot read
	hasSealed    map[game.Slot]bool    // by author and round
	isAfterSeal  map[game.Hash]bool    // the Begins that an honest seat committed to after sealing another
}

func (run *coalitionRun) attachChecks() {
	run.history = history{
		roundStarts: map[int]time.Duration{}, results: map[int]game.Hash{}, finished: map[*game.Machine]int{},
		checkedDeals: map[game.Hash]bool{}, hasSealed: map[game.Slot]bool{}, isAfterSeal: map[game.Hash]bool{},
	}
	checkSend := run.OnSend
	run.OnSend = func(n *sim.Node, m *game.Message) {
		run.coalition.Observe(m)
		run.checkSigned(m)
		run.checkHonestMessage(n, m)
		checkSend(n, m)
	}
}

// wasOutOfContact reports whether honest seats may have been unable to reach
// each other for a timeout during a round, while they could reach a majority.
func (run *coalitionRun) wasOutOfContact(round int) bool {
	return run.mode == mixedFaults && run.roundStarts[round] <= max(faultPeriod, run.repairTime)+2*messageTimeout
}

// checkSigned sees every message, whoever signs it and whether or not it is sent.
func (run *coalitionRun) checkSigned(m *game.Message) {
	t, round := run.coalition.Table, int(m.Round)
	if _, isStarted := run.roundStarts[round]; !isStarted {
		run.roundStarts[round] = run.Elapsed()
	}
	if m.Scope != t.Scope() || t.LookupMessage(m.ID) == nil || (m.Kind != dealing.KindBegin && m.Kind != dealing.KindSeal) || !t.DescribeMessage(m).Valid {
		return
	}
	if m.Kind == dealing.KindBegin {
		seats, _, _ := bingo.DecodeBegin(m)
		// A restart repeats a seat's wait for a silent phone, which is longer than this table's message timeout.
		mayBeLate := run.wasOutOfContact(round) || (run.mode == staleRestart && run.cutMethod == dealing.CutByPhones)
		if excluded := t.AllSeats() &^ seats &^ run.translateSeats(t.TableView, run.members); excluded != 0 && !mayBeLate {
			run.Failf("exclusion: a valid Begin of round %d excludes honest %v, who were in contact", round, t.Nicks(excluded))
		}
		return
	}
	if dealID := m.Refs[0]; !run.checkedDeals[dealID] {
		run.checkedDeals[dealID] = true
		secrets := map[int]game.Secret{}
		for index := range run.members.All() {
			if seat, isSeated := t.SeatOf(run.Nodes[index].Secret.ID()); isSeated {
				secrets[seat] = run.Nodes[index].Secret
			}
		}
		if cards, err := bingo.DecryptDeck(t, dealID, secrets); err == nil {
			run.Failf("G2: the key shares of %d of %d seats open the deck %v", len(secrets), run.seatCount, cards)
		}
	}
}

func (run *coalitionRun) checkHonestMessage(n *sim.Node, m *game.Message) {
	roundSlot := game.Slot{Author: m.Author, Round: m.Round}
	switch m.Kind {
	case dealing.KindSeal:
		run.hasSealed[roundSlot] = true
	case dealing.KindCommit:
		if run.hasSealed[roundSlot] {
			run.isAfterSeal[m.Refs[0]] = true
		}
	case dealing.KindBegin:
		// The default prizes have no award.
		if _, prizes, isEnd := bingo.DecodeBegin(m); !isEnd && prizes[0].Award != "" && prizes[0].Award != n.Nick {
			run.Failf("terms: %s begins round %d for the prize %q of another caller", n.Nick, m.Round, prizes[0].Award)
		}
	}
}

// checkFinishedRounds is G5, at every step of an honest node.
func (run *coalitionRun) checkFinishedRounds(n *sim.Node) {
	t := n.Table()
	for round := 1; t.HasRoster() && round <= t.LastRound(); round++ {
		wasFinished := round <= run.finished[n.Machine]
		if round == t.LastRound() && !wasFinished && !t.IsOver() {
			return
		}
		status := t.ComputeProgress(round).Status
		mayFork := run.wasOutOfContact(round) || run.mode == linkOutages
		switch {
		case status == game.Forked && (!mayFork || t.ConvictedSeats() == 0 || countSharedDeals(n, round) < 2):
			run.Failf("G5: %s reads round %d as forked, with the convicted seats %v", n.Nick, round, t.Nicks(t.ConvictedSeats()))
		case status == game.Finished && !wasFinished:
			run.finished[n.Machine] = round
			dealID := t.BuildReport(round).BaseVerdict().ResultHash
			if other, isKnown := run.results[round]; isKnown && other != dealID && !mayFork {
				run.Failf("G5: %s finishes round %d with deal %s, and another node with %s", n.Nick, round, dealID.Code(), other.Code())
			}
			run.results[round] = dealID
		case wasFinished && status != game.Finished && status != game.Forked:
			run.Failf("G5: round %d was finished, and %s now reads it as %s", round, n.Nick, status)
		}
	}
}

// countSharedDeals returns how many deals of a round have a majority's Shares at n.
func countSharedDeals(n *sim.Node, round int) (dealCount int) {
	t, authors := n.Table(), map[game.Hash]game.SeatSet{}
	for index := range t.MessageCount() {
		if m, err := t.ReadMessage(index); err == nil && m.Kind == bingo.KindShare && int(m.Round) == round && len(m.Refs) > 0 {
			seat, _ := t.SeatOf(m.Author)
			authors[m.Refs[0]] |= game.NewSeatSet(seat)
		}
	}
	for _, seats := range authors {
		if t.IsMajority(seats) {
			dealCount++
		}
	}
	return dealCount
}

// describeOutcome returns all that honest nodes must agree on. The reason
// for a conviction depends on which of its surplus messages a node has stored.
func describeOutcome(t *game.Table) (outcome string) {
	for _, report := range t.BuildReports() {
		v := report.(*bingo.Verdict)
		outcome += fmt.Sprintf("round %d %s, balls %v, winners %v, absent %v, convicted %v, dropped %+v %s, awards %+v\n",
			v.Round, v.Status, v.Balls, v.Winners, v.Absent, listConvictedNicks(v), v.Dropped, v.DroppedHash.Code(), v.Awards)
	}
	return outcome + fmt.Sprintf("term %d, over: %t", t.Term(), t.IsOver())
}

func listConvictedNicks(v *bingo.Verdict) (nicks []string) {
	for _, conviction := range v.Convicted {
		nicks = append(nicks, conviction.Nick)
	}
	return nicks
}

// checkConvergence compares the honest nodes once the coalition is silent.
func (run *coalitionRun) checkConvergence() error {
	if err := run.Run(5*messageTimeout, nil); err != nil {
		return err
	}
	honest := run.listHonestNodes()
	expected := describeOutcome(honest[0].Table())
	for _, n := range honest[1:] {
		if outcome := describeOutcome(n.Table()); outcome != expected {
			return fmt.Errorf("convergence: %s has\n%s\nand %s has\n%s", honest[0].Nick, expected, n.Nick, outcome)
		}
	}
	return honest[int(run.seed)%len(honest)].CheckAudit()
}

// checkLiveness is G3, and that an honest caller gets every round played.
func (run *coalitionRun) checkLiveness() error {
	t := run.listHonestNodes()[0].Table()
	round := t.LastRound()
	progress, v := t.ComputeProgress(round), t.BuildReport(round).(*bingo.Verdict)
	isDealt, hasHonestCaller := len(v.Tickets) > 0, t.WhitelistedSeats()&^run.translateSeats(t.TableView, run.members) != 0
	switch {
	case progress.IsUnplayed, v.Status == game.Finished, v.Status == game.Forked:
		return nil
	case !isDealt && !hasHonestCaller, v.Status == game.Void && run.isHosted:
		return nil // the callers can stall a round, and a host can end the table
	case run.wasOutOfContact(round) && run.cannotFinish(round):
		return nil
	default:
		return fmt.Errorf("G3: round %d is %s", round, v.Summary())
	}
}

// cannotFinish reports the two ways in which seats that were out of contact can
// lose a round: they shared for two deals, or one missed its chance to complain
// of a bad key share before the deal was accepted.
func (run *coalitionRun) cannotFinish(round int) bool {
	var sharedDeals []game.Hash
	for _, n := range run.listHonestNodes() {
		for _, m := range n.Table().Messages() {
			switch {
			case m.Author != n.Secret.ID() || int(m.Round) != round:
			case m.Kind == dealing.KindComplaint && isExcludedFromDeal(n, m):
				return true
			case m.Kind == bingo.KindShare && !slices.Contains(sharedDeals, m.Refs[0]):
				sharedDeals = append(sharedDeals, m.Refs[0])
			}
		}
	}
	return len(sharedDeals) > 1
}

func isExcludedFromDeal(n *sim.Node, complaint *game.Message) bool {
	commit := n.Table().LookupMessage(complaint.Refs[0])
	seats, _, _ := bingo.DecodeBegin(n.Table().LookupMessage(commit.Refs[0]))
	seat, _ := n.Table().LookupRoster(commit.Scope).SeatOf(n.Secret.ID())
	return !seats.Has(seat)
}

// checkTamperedTranscripts is G6 against a coalition that exports the table.
func (run *coalitionRun) checkTamperedTranscripts() error {
	n := run.listHonestNodes()[0]
	if reports := n.Table().BuildReports(); len(reports) > 0 && n.Table().IsOver() {
		v := reports[len(reports)-1].(*bingo.Verdict)
		return errors.Join(run.checkStrippedTranscript(n, v), run.checkTruncatedTranscript(n, v))
	}
	return nil
}

// checkStrippedTranscript omits the Seals of the dropped deals of the last round.
func (run *coalitionRun) checkStrippedTranscript(n *sim.Node, v *bingo.Verdict) error {
	if !slices.ContainsFunc(v.Dropped, func(d dealing.DroppedDeal) bool { return d.Opened }) {
		return nil
	}
	beginID := v.ResultHash // zero if no deal is final
	for m := n.Table().LookupMessage(beginID); m != nil && m.Kind != dealing.KindBegin; m = n.Table().LookupMessage(beginID) {
		beginID = m.Refs[0]
	}
	whole, wholeErr := auditTable(n.Table(), n.Secret)
	stripped, err := auditSubset(n, func(m *game.Message) bool {
		return int(m.Round) != v.Round || m.Kind != dealing.KindSeal || slices.Contains(m.Refs, v.ResultHash)
	})
	isDealShown := len(stripped.Reports) == v.Round && stripped.Reports[v.Round-1].BaseVerdict().ResultHash == v.ResultHash
	if isDealShown && run.isAfterSeal[beginID] {
		return errors.New("G6: a transcript gives the final deal without the deals that were dropped before it")
	}
	if stripped.Code == whole.Code {
		return fmt.Errorf("G6: a transcript without the dropped deals has the same audit code, %s", whole.Code)
	}
	return errors.Join(wholeErr, err)
}

// checkTruncatedTranscript replaces the last round with whatever the coalition
// can sign by itself.
func (run *coalitionRun) checkTruncatedTranscript(n *sim.Node, v *bingo.Verdict) error {
	if !run.isHosted {
		return nil
	}
	t, _, err := copySubset(n, func(m *game.Message) bool { return int(m.Round) < v.Round })
	for range 4 {
		for _, kind := range bingo.ForgeableKinds {
			if err == nil && t.LastRound() == v.Round {
				run.coalition.Forge(t, v.Round, kind, false)
			}
		}
	}
	if err == nil && t.IsOver() {
		return fmt.Errorf("G6: the coalition alone decides round %d: %s", v.Round, t.DescribeOutcome())
	}
	return err
}
