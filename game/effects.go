package game

// An ApplyFunc applies a message that has been validated, and returns what
// follows from it outside the rules' own state.
type ApplyFunc func() Effects

// Effects are the changes that rules request of their table.
type Effects struct {
	// Violations are proved by several messages together. An invalid message
	// needs none: the error from [Rules.ValidateMessage] convicts its author.
	Violations []SeatViolation
	// DecidedCloseIDs are the proposed Close messages that have taken effect; see [Reconfigurable].
	DecidedCloseIDs []Hash
}

// A SeatViolation is a violation and the seat that committed it.
type SeatViolation struct {
	Seat int
	Violation
}

// Convict adds a violation by seat.
func (e *Effects) Convict(seat int, violation Violation) {
	e.Violations = append(e.Violations, SeatViolation{seat, violation})
}

// Take returns the effects, and resets e.
func (e *Effects) Take() Effects {
	taken := *e
	*e = Effects{}
	return taken
}
