package game

import (
	"github.com/tombola-p2p/tombola/game/internal/evidence"
	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/internal/msgset"
	"github.com/tombola-p2p/tombola/game/wire"
)

// The wire types that this package's API uses.
//
//nolint:revive // package wire documents each
type (
	Hash            = wire.Hash
	SeatID          = wire.SeatID
	Kind            = wire.Kind
	StepID          = wire.StepID
	Slot            = wire.Slot
	UnsignedMessage = wire.UnsignedMessage
	Message         = wire.Message
	Secret          = wire.Secret
	Charter         = wire.Charter
	ProtocolVersion = wire.ProtocolVersion
)

// The public types of a table's three parts.
type (
	// A Seat is a key that a card has certified for a table.
	Seat = membership.Seat
	// A SeatSet is a set of seats, by their indexes in the roster.
	SeatSet = membership.SeatSet
	// An Applicant is a request for a seat, before its card has signed.
	Applicant = membership.Applicant
	// A Role is a seat's function at its table.
	Role = membership.Role
	// A Closing is a valid Close, which ends a roster and defines its successor.
	Closing = membership.Closing
	// A NickError refuses an applicant that could join under another nick.
	NickError = membership.NickError
	// A RefusalReason is the category of an admission rule.
	RefusalReason = membership.RefusalReason
	// A Violation is a breach of the rules that signed messages prove.
	Violation = evidence.Violation
	// A ViolationKind is a category of violation. A game adds its own.
	ViolationKind = evidence.Kind
	// A MessageStore reads the messages that a node has persisted, by log index.
	MessageStore = msgset.Store
)

// Modes of a [Closing].
const (
	Proposed = membership.Proposed
	Forced   = membership.Forced
)

// The roles.
const (
	RoleCaller  = membership.RoleCaller
	RolePlayer  = membership.RolePlayer
	RoleWitness = membership.RoleWitness
)

// Reasons for a refusal that the applicant can remedy.
var (
	ErrCardSeated       = membership.ErrCardSeated
	ErrNoWitnessSeat    = membership.ErrNoWitnessSeat
	ErrWitnessNotListed = membership.ErrWitnessNotListed
)

// NewSeatSet returns the set that holds one seat.
func NewSeatSet(seat int) SeatSet { return membership.NewSeatSet(seat) }
