package game

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tombola-p2p/tombola/game/wire"
)

// A Status is the outcome of a round so far.
type Status string

// The statuses of a round.
const (
	Unfinished Status = "unfinished" // the accepted messages do not decide it
	Finished   Status = "finished"
	Void       Status = "void"      // a majority has left it, which ends the table
	Forked     Status = "forked"    // a seat equivocated, and there are two results
	Abandoned  Status = "abandoned" // the opener went on without a majority
)

// A Verdict is the part of a round's result that every game has.
type Verdict struct {
	Round  int    `json:"round"`
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"` // why it is not finished
	// Convicted and Absent can change after the result is final.
	Convicted []Conviction `json:"convicted"`
	Absent    []string     `json:"absent"`
	// CardHolders maps a nick to its certified holder, if those differ. See [PlayerInfo.IsCertified].
	CardHolders map[string]string `json:"card_holders,omitempty"`
	// ResultHash commits to the game's result.
	ResultHash Hash `json:"-"`
	// DroppedHash, if not zero, covers the results that were discarded before it.
	DroppedHash Hash `json:"-"`
}

// A Report is a game's own type that embeds a Verdict.
type Report interface {
	Event
	BaseVerdict() *Verdict
	// Summary says how the round ended, in a few words.
	Summary() string
}

// EventName implements [Event].
func (*Verdict) EventName() string { return "verdict" }

// BaseVerdict implements [Report].
func (v *Verdict) BaseVerdict() *Verdict { return v }

// BuildReport returns the verdict on a round that has been reached.
func (t *Table) BuildReport(round int) Report {
	e := t.findEpoch(round)
	report := e.rules.BuildReport(round)
	v := report.BaseVerdict()
	convictions := e.ListConvictions(e.ConvictedBy(round))
	for _, former := range v.Convicted { // the rules may add those of an earlier roster that played the round
		if !slices.ContainsFunc(convictions, func(c Conviction) bool { return c.Nick == former.Nick }) {
			convictions = append(convictions, former)
		}
	}
	v.Round, v.Convicted = round, convictions
	v.CardHolders = t.listRoundCardHolders(round)
	if v.Absent == nil {
		v.Absent = []string{}
	}
	if t.hasRosterFork() {
		v.Status, v.Reason = Forked, "the opener signed two rosters"
	}
	if e.isClosedAt(round) && e.computeProgress(round).Status == Abandoned {
		v.Status, v.Reason = Abandoned, e.describeAbandonment()
	}
	if v.Status == Unfinished && v.Reason == "" {
		v.Reason = t.describeWait(e, round).String()
	}
	if v.Status == Unfinished && t.Protocol() != wire.Protocol1 && t.hasConflictingRoster() {
		v.Reason += "; the opener also signed another roster, under which seats may be playing"
	}
	return report
}

// describeAbandonment says why the epoch's last round is abandoned.
func (e *epoch) describeAbandonment() string {
	owner, removed := e.Seats()[0].Nick, e.next.describeChange().Removed
	if e.next.closing.IsEnd || len(removed) == 0 {
		return owner + " gave it up without a majority"
	}
	return owner + " went on without " + strings.Join(removed, ", ")
}

// listPlayedRounds returns the rounds that have a verdict, or will have one.
func (t *Table) listPlayedRounds() (rounds []int) {
	for round := 1; t.HasRoster() && round <= t.lastRound(); round++ {
		if !t.ComputeProgress(round).IsUnplayed {
			rounds = append(rounds, round)
		}
	}
	return rounds
}

// LastRound returns the highest round that has been reached.
func (t *Table) LastRound() int { return t.lastRound() }

// QueryLastRound returns a query for [Table.LastRound].
func QueryLastRound() Query[int] {
	return func(t *Table) (int, error) { return t.LastRound(), nil }
}

// ComputeProgress returns the state of a round that has been reached, under the roster that plays it.
func (t *Table) ComputeProgress(round int) Progress { return t.findEpoch(round).computeProgress(round) }

// BuildReports returns the verdicts on all the rounds that have been reached.
func (t *Table) BuildReports() []Report {
	var reports []Report
	for _, round := range t.listPlayedRounds() {
		reports = append(reports, t.BuildReport(round))
	}
	return reports
}

// IsOver reports whether the table's last round is decided, or the table is called off.
func (t *Table) IsOver() bool {
	if !t.HasRoster() {
		return t.IsCalledOff()
	}
	last := t.computeProgress(t.lastRound())
	return last.Status != Unfinished || last.IsUnplayed
}

// DescribeOutcome returns the summary of the last round that was played.
func (t *Table) DescribeOutcome() string {
	if t.IsCalledOff() {
		return "called off"
	}
	for round := t.lastRound(); t.HasRoster() && round > 0; round-- {
		if !t.ComputeProgress(round).IsUnplayed {
			return t.BuildReport(round).Summary()
		}
	}
	return "no round was played"
}

// DescribeWait says what a round, or the seating before it, is waiting for.
func (t *Table) DescribeWait(round int) Waiting { return t.describeWait(t.findEpoch(round), round) }

func (t *Table) describeWait(e *epoch, round int) Waiting {
	if !t.HasRoster() {
		wait := t.computeSeatingWait()
		return Waiting{wait.Description, t.Nicks(wait.PendingSeats)}
	}
	wait := e.computeProgress(round).Wait
	return Waiting{wait.Description, e.Nicks(wait.PendingSeats)}
}

// computeSeatingWait returns what the first roster is waiting for.
func (t *Table) computeSeatingWait() Wait {
	if t.IsCalledOff() {
		return Wait{}
	}
	freeCount := t.Charter().SeatCount - len(t.Seats())
	wait := Wait{Step: StepID{Kind: wire.KindAdmit, Index: uint32(len(t.Seats()))}, Description: fmt.Sprintf("%d more players", freeCount)}
	_, isDue := t.members.NextSeatingMessage(false, func(*Seat) bool { return true })
	switch {
	case isDue && freeCount > 0:
		wait.Description = "the opener to give out a seat"
	case freeCount == 0:
		wait.Description, wait.PendingSeats = "the roster", NewSeatSet(0)
	case freeCount == t.Charter().WitnessCount-t.WitnessSeats().Len():
		wait.Description = fmt.Sprintf("%d of the whitelist's cards to join as witnesses", freeCount)
	case freeCount == 1 && t.WhitelistedSeats() == 0 && !t.Charter().NoCaller:
		wait.Description = "a card on the whitelist of callers"
	case freeCount == 1:
		wait.Description = "1 more player"
	}
	return wait
}

func (w Waiting) String() string {
	if len(w.From) == 0 {
		return "waiting for " + w.For
	}
	return "waiting for " + w.For + " from " + strings.Join(w.From, ", ")
}
