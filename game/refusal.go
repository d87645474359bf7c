package game

import (
	"errors"

	"github.com/tombola-p2p/tombola/game/internal/membership"
)

// Refused is an applicant's own notice that it got no seat. It is unsigned, so
// anyone can forge it, and it never enters the log.
type Refused struct {
	Nick   string        `json:"nick" cbor:"1,keyasint"`
	Reason RefusalReason `json:"reason" cbor:"2,keyasint"`
}

// EventName implements [Event].
func (Refused) EventName() string { return "refused" }

// NewRefused returns the notice of an applicant with nick, if err is its refusal by an admission rule.
func NewRefused(nick string, err error) (notice Refused, isRefusal bool) {
	admissionErr, isRefusal := errors.AsType[*membership.AdmissionError](err)
	if !isRefusal {
		return Refused{}, false
	}
	return Refused{nick, admissionErr.Reason}, true
}

// IsValid reports whether the notice has a known reason, and a nick that is safe to display.
func (r Refused) IsValid(protocol ProtocolVersion) bool {
	return r.Reason.Describe() != "" && protocol.CheckName(r.Nick) == nil
}
