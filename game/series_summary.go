package game

import (
	"cmp"
	"fmt"
	"slices"
)

// A SeriesSummary describes a table over all its rosters.
type SeriesSummary struct {
	TrustModel string // holds for every round
	// Players has the last roster in seat order, and then the former seats in the
	// order in which they joined.
	Players []SeriesPlayer
	// Timeline has each [MembershipChange], and the [Report] of each abandoned round, in order.
	Timeline []Event
}

// A SeriesPlayer is a key that has had a seat. Its Seat is 0 if the last roster omits it.
type SeriesPlayer struct {
	PlayerInfo
	Rounds []RoundRange `json:"rounds"` // in which it had a seat
}

// A RoundRange is an inclusive range of rounds.
type RoundRange struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// A RosterTrustDescriber is [Rules] whose trust model depends on the number of seats.
type RosterTrustDescriber interface {
	// DescribeRosterTrust is [Rules.DescribeTrustModel] for seatCount checking seats.
	DescribeRosterTrust(seatCount int) string
}

// QuerySeriesSummary is the [Query] for a table's [SeriesSummary].
func QuerySeriesSummary(t *Table) (SeriesSummary, error) {
	rounds := t.listPlayedRounds()
	var abandoned []Report
	for _, round := range rounds {
		if t.ComputeProgress(round).Status == Abandoned {
			abandoned = append(abandoned, t.BuildReport(round))
		}
	}
	return SeriesSummary{t.describeSeriesTrust(rounds), t.listSeriesPlayers(rounds), MergeTimeline(abandoned, t.ListMembershipChanges())}, nil
}

// MergeTimeline returns reports and changes in one list, with each change before
// the first round that it applies to.
func MergeTimeline(reports []Report, changes []MembershipChange) (events []Event) {
	for _, change := range changes {
		for len(reports) > 0 && reports[0].BaseVerdict().Round < change.Round {
			events, reports = append(events, reports[0]), reports[1:]
		}
		events = append(events, change)
	}
	for _, report := range reports {
		events = append(events, report)
	}
	return events
}

// describeSeriesTrust returns the trust model of the weakest roster that played
// one of rounds: the one with the fewest witnesses, and then the fewest seats.
func (t *Table) describeSeriesTrust(rounds []int) string {
	if len(t.path) == 1 || len(rounds) == 0 {
		return t.DescribeTrustModel()
	}
	var epochs []*epoch
	for _, round := range rounds {
		epochs = append(epochs, t.listRoundEpochs(round)...)
	}
	weakest := slices.MinFunc(epochs, func(a, b *epoch) int {
		return cmp.Or(a.WitnessSeats().Len()-b.WitnessSeats().Len(), len(a.Seats())-len(b.Seats()))
	})
	trustModel := weakest.rules.DescribeTrustModel()
	if rules, ok := weakest.rules.(RosterTrustDescriber); ok {
		trustModel = rules.DescribeRosterTrust(len(weakest.Seats()))
	}
	return fmt.Sprintf("Over %d rosters, the weakest%s sets the guarantee. %s", len(t.path), t.formatRoundSuffix(" (from round %d)", weakest.FirstRound()), trustModel)
}

// listRoundEpochs returns the epochs of the followed path that played round, in order.
func (t *Table) listRoundEpochs(round int) []*epoch {
	last := t.findEpoch(round)
	first := last
	for last.describeSeatPolicy().ContinuesRound && first.parent != nil && first.FirstRound() == round {
		first = first.parent
	}
	return t.path[first.Depth() : last.Depth()+1]
}

// ListSeatNicks returns the last nick of each key that has had a seat.
func (t *Table) ListSeatNicks() map[SeatID]string {
	nicksByID := map[SeatID]string{}
	for _, e := range t.path {
		for _, seat := range e.Seats() {
			nicksByID[seat.ID] = seat.Nick
		}
	}
	return nicksByID
}

// listSeriesPlayers returns [SeriesSummary.Players], given the rounds that were played.
func (t *Table) listSeriesPlayers(rounds []int) []SeriesPlayer {
	var players []SeriesPlayer
	indexByID := map[SeatID]int{}
	for _, e := range t.path {
		for seatIndex, info := range t.describePlayers(e) {
			seat := e.Seats()[seatIndex]
			if _, isKnown := indexByID[seat.ID]; !isKnown {
				indexByID[seat.ID] = len(players)
				players = append(players, SeriesPlayer{Rounds: []RoundRange{}})
			}
			if e != t.epoch {
				info.Seat, info.Status = 0, t.describeFormerSeat(e, seatIndex, info.Status)
			}
			players[indexByID[seat.ID]].PlayerInfo = info
		}
	}
	for _, round := range rounds {
		for _, e := range t.listRoundEpochs(round) {
			for _, seat := range e.Seats() {
				players[indexByID[seat.ID]].addRound(round)
			}
		}
	}
	computeRank := func(p SeriesPlayer) int { return cmp.Or(p.Seat, len(players)+1) }
	slices.SortStableFunc(players, func(a, b SeriesPlayer) int { return computeRank(a) - computeRank(b) })
	return players
}

// describeFormerSeat returns the status of a seat that e's successor omits, as its
// [MembershipChange] gives it. A convict keeps status.
func (t *Table) describeFormerSeat(e *epoch, seat int, status string) string {
	switch {
	case t.ledger.IsConvicted(e.Seats()[seat].ID):
		return status
	case e.next.closing.DepartedSeats.Has(seat):
		return "left"
	}
	return "removed"
}

func (p *SeriesPlayer) addRound(round int) {
	if last := len(p.Rounds) - 1; last >= 0 && p.Rounds[last].Last >= round-1 {
		p.Rounds[last].Last = round
		return
	}
	p.Rounds = append(p.Rounds, RoundRange{round, round})
}

// QuerySeriesLog is the [Query] for the [MessageDescription] of each message. The
// events of [SeriesSummary.Timeline] precede the first message of the roster that
// they lead to.
func QuerySeriesLog(t *Table) ([]Event, error) {
	descriptions, err := t.DescribeMessages(0, t.MessageCount())
	if err != nil {
		return nil, err
	}
	summary, err := QuerySeriesSummary(t)
	if err != nil {
		return nil, err
	}
	var events []Event
	timeline, depth := summary.Timeline, 0
	for _, description := range descriptions {
		e := t.epochs[description.scope]
		isFollowed := e != nil && e.Depth() < len(t.path) && t.path[e.Depth()] == e
		for isFollowed && depth < e.Depth() {
			if _, isChange := timeline[0].(MembershipChange); isChange {
				depth++
			}
			events, timeline = append(events, timeline[0]), timeline[1:]
		}
		events = append(events, description)
	}
	return append(events, timeline...), nil
}
