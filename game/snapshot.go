package game

import "time"

// A State is a game's own description of a table, from one [Viewpoint]. It
// shares no mutable memory with the rules, so any goroutine may read it.
type State interface {
	GameName() string
}

// A Viewpoint is the node for which a [State] is built.
type Viewpoint struct {
	Round    int // that the node is showing
	IsSeated bool
	Seat     int    // valid if IsSeated
	Player   Player // nil for a watcher, and before the roster except under [SeatingRules]

	// The node has waited for WaitStep since WaitStartTime. Both are zero in an
	// [Archive].
	WaitStep      StepID
	WaitStartTime time.Time
	IsOver        bool // the table's last round is decided
	// VerdictRevision changes when the verdict of a round may have changed because
	// of a message under an earlier roster.
	VerdictRevision int
	// BuildReport returns the table's verdict on a round that has begun.
	BuildReport func(round int) Report
	// ComputeProgress is [Table.ComputeProgress].
	ComputeProgress func(round int) Progress
}

// A Snapshot is everything that a front end shows of a table at one moment.
// It must not be modified.
type Snapshot[S State] struct {
	TableState
	State S
}

// TableState is the part of a [Snapshot] that every game has.
type TableState struct {
	ID         Hash
	Charter    *Charter // with the present roster's settings
	TrustModel string

	Players       []PlayerInfo
	Convictions   []Conviction
	FreeSeatCount int
	HasRoster     bool

	IsSeated      bool
	Seat          int  // valid if IsSeated
	CanStartEarly bool // the node may submit [StartEarly]
	NeedsSync     bool // see [Machine.NeedsSync]
	Connectivity  Connectivity

	IsOwner bool // the node has the opener's powers
	// Applicants wait for a seat in the next roster.
	Applicants []Application
	// LastChange led to the present roster. It is nil for the first.
	LastChange *MembershipChange
	// MissingNicks is not nil if the node is the owner, and may submit [Continue]
	// because these seats are unreachable.
	MissingNicks []string
	IsApplicant  bool   // the node waits for a seat
	NeedsConsent bool   // see [ConsentNeeded]
	ForcedBy     string // see [ConsentNeeded]; set only with NeedsConsent
	IsEnding     bool   // the node has accepted [EndSeries]
	IsLeaving    bool   // the node has accepted [Leave]
	HasLeft      bool   // see [Machine.HasLeft]
	IsCalledOff  bool

	Round   int // from 1
	Waiting Waiting
	IsDone  bool   // the node has emitted the last verdict
	Outcome string // set if IsDone
}

// As returns the snapshot with its state as type T, and whether it has that type.
func (s Snapshot[S]) As[T State]() (Snapshot[T], bool) {
	state, ok := State(s.State).(T)
	return Snapshot[T]{s.TableState, state}, ok
}

// BuildSnapshot describes the table as this node sees it now.
func (m *Machine) BuildSnapshot() Snapshot[State] {
	t, p := m.table, &m.presence
	s := t.buildSnapshot(m.epoch(), m.buildViewpoint(), m.IsDone())
	s.IsOwner = m.isOwner()
	s.CanStartEarly = s.IsOwner && s.IsSeated && !s.HasRoster && t.members.CheckRosterSeats(t.ListStayingSeats()) == nil
	s.NeedsSync, s.Connectivity = m.NeedsSync(), m.Connectivity()
	s.NeedsConsent, s.IsLeaving, s.HasLeft, s.IsEnding = p.needsConsent, p.isLeaving, p.hasLeft, m.requests.isEnd
	s.IsApplicant = m.signingKey != nil && !m.hasActiveSeat() && !p.isLeaving && !s.IsDone
	if m.offer.isOpen && !p.needsConsent {
		s.NeedsConsent, s.ForcedBy = true, m.offer.ownerNick
	}
	if m.stall.isStalled {
		s.MissingNicks = t.Nicks(m.stall.missingSeats & t.AllSeats())
	}
	for index, applicant := range t.listAdmissibleApplicants() {
		s.Applicants[index].NeedsApproval = !m.isApproved(applicant)
	}
	return s
}

func (t *Table) buildSnapshot(e *epoch, viewpoint Viewpoint, isDone bool) Snapshot[State] {
	state := TableState{
		ID: t.ID(), Charter: e.Charter(), TrustModel: e.rules.DescribeTrustModel(),
		Players: t.describePlayers(e), Convictions: e.ListConvictions(e.AllSeats()), FreeSeatCount: t.CountFreeSeats(), HasRoster: t.HasRoster(),
		IsSeated: viewpoint.IsSeated, Seat: viewpoint.Seat, Connectivity: Connected, IsCalledOff: t.IsCalledOff(),
		Round: viewpoint.Round, Waiting: t.describeWait(e, viewpoint.Round), IsDone: isDone,
	}
	for _, applicant := range t.listAdmissibleApplicants() {
		state.Applicants = append(state.Applicants, t.describeApplication(applicant))
	}
	if e.parent != nil {
		state.LastChange = new(e.describeChange())
	}
	if isDone {
		state.Outcome = t.DescribeOutcome()
	}
	return Snapshot[State]{state, e.rules.BuildState(viewpoint)}
}

func (m *Machine) buildViewpoint() Viewpoint {
	viewpoint := m.table.buildWatcherViewpoint(m.Round())
	viewpoint.Seat, viewpoint.IsSeated = m.Seat()
	viewpoint.Player = m.getOrAddCurrentPlayer()
	viewpoint.WaitStep, viewpoint.WaitStartTime = m.emitter.waitStep, m.emitter.waitStartTime
	return viewpoint
}

func (t *Table) buildWatcherViewpoint(round int) Viewpoint {
	return Viewpoint{Round: round, IsOver: t.IsOver(), VerdictRevision: t.verdictRevision, BuildReport: t.BuildReport, ComputeProgress: t.ComputeProgress}
}
