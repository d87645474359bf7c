package game

import "github.com/tombola-p2p/tombola/crypto/identity"

// An Event is something that a node shows. Its fields marshal as JSON.
type Event interface {
	EventName() string
}

// Seated says that the opener has given a card a seat.
type Seated struct {
	Nick        string               `json:"nick"`
	Fingerprint identity.Fingerprint `json:"fingerprint"`
	Seat        int                  `json:"seat"` // from 1
	Seats       int                  `json:"seats"`
}

// Elected says that a majority has replaced the caller.
type Elected struct {
	Caller string `json:"caller"`
}

// Ended says that the caller has ended the table before its last round.
type Ended struct {
	Rounds int `json:"rounds"` // that were played
}

// EventName implements [Event].
func (Ended) EventName() string { return "ended" }

// Waiting says what the table has been waiting for longer than expected.
type Waiting struct {
	For  string   `json:"for"`
	From []string `json:"from"`
}

// EventName implements [Event].
func (Seated) EventName() string { return "seated" }

// EventName implements [Event].
func (Elected) EventName() string { return "elected" }

// EventName implements [Event].
func (Waiting) EventName() string { return "waiting" }
