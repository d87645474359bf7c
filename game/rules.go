package game

import "time"

// A Catalog maps a charter's Game to the constructor of its rules, which
// validates the charter's Settings.
type Catalog map[string]func(*TableView) (Rules, error)

// Rules are one game at one table. The table passes them messages only once it
// has a roster, and defers each message until its round has been reached.
type Rules interface {
	// DescribeTrustModel says in one line what the players rely on. It may be
	// called before there is a roster.
	DescribeTrustModel() string
	// ListKinds returns the game's kinds of message.
	ListKinds() map[Kind]KindSpec
	// ValidateMessage validates a seat's message against its refs, which have all
	// been accepted, and changes nothing. It must check every ref. An error
	// convicts the seat.
	ValidateMessage(m *Message, seat int) (ApplyFunc, error)
	// DescribeMessage says what a valid message does, as a phrase after its author's nick.
	DescribeMessage(m *Message) string
	// LastRound returns the highest round that has been reached, from [TableView.FirstRound].
	LastRound() int
	// ComputeProgress returns a round's status, events and pending step.
	ComputeProgress(round int) Progress
	// BuildReport returns a round's verdict so far. It depends only on the message set.
	BuildReport(round int) Report
	// NewPlayer returns the honest player for a seat.
	NewPlayer(*PlayerContext) Player
	// BuildState describes the game for a front end. It may be called before
	// there is a roster.
	BuildState(Viewpoint) State
}

// A KindSpec describes a kind of message.
type KindSpec struct {
	Name          string
	ViolationKind ViolationKind // of an invalid message
	// IsDerived kinds follow from what is already on disk, so a restarted seat
	// signs the same bytes again, and they are published without a disk sync.
	IsDerived bool
	// IsBatched kinds may be validated after a short delay. The rules must be a [BatchVerifier].
	IsBatched bool
	// NeedsReference kinds have no effect once their author has equivocated,
	// so a further one in a slot is stored only if another message references it.
	NeedsReference bool
	// IsVote kinds help to decide their round. A Depart states the first round in
	// which its author has sent none, and a false statement convicts it.
	IsVote bool
	// PrecedesRoster kinds may also be sent before the first roster. The rules must be [SeatingRules].
	PrecedesRoster bool
}

// A Player decides what a seat sends.
type Player interface {
	// SendDueMessages sends whatever is due in a round. It is called again
	// whenever the table has changed or a timer that it queried has expired.
	// No other method may send.
	SendDueMessages(round int)
	// SubmitCommand validates a command in a round, and queues it for
	// SendDueMessages. A rejected command has no effect.
	SubmitCommand(round int, command Command) error
}

// Progress is the state of a round.
type Progress struct {
	Events []Event // all so far; the list only grows
	Wait   Wait
	Status Status
	// HasBegun means that the seats have started on the round.
	HasBegun bool
	// IsCommitted means that the round has a result, or will have the one that its
	// seats have fixed. No Close and no departure can then replace it.
	IsCommitted bool
	// HasResult means that the round's report is finished, although its seats may have
	// further steps. A forced Close then ends those, and does not abandon the round.
	HasResult bool
	// IsRevealed means that the seats have seen some part of the round's result.
	// It must stay set once it is set.
	IsRevealed bool
	// IsAwaitingConfirmations means that only the seats' last messages are pending:
	// the round is decided, or cannot be unless a message is already in transit.
	IsAwaitingConfirmations bool
	// IsFinal means that no message is pending.
	IsFinal bool
	// IsUnplayed means that the table ended instead of this round, which then
	// has no verdict.
	IsUnplayed bool
	// Revision changes when evidence alters a result but not its status. The
	// verdict is then emitted again.
	Revision int
}

// A Wait is the step that a table needs in order to proceed.
type Wait struct {
	Step             StepID
	Description      string // a noun phrase, such as "a shuffle"
	PendingSeats     SeatSet
	ExpectedDuration time.Duration // when nothing is wrong
	IsUnbounded      bool          // it may take any time, so the round never times out
}
