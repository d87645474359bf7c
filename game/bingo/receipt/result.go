package receipt

import "slices"

// A Status is the outcome of checking a round.
type Status string

// The statuses.
const (
	Verified   Status = "verified"
	Unverified Status = "unverified" // nothing failed, but a part could not be checked
	Failed     Status = "failed"
)

// A FindingKind is a row of the check in docs/receipts.md.
type FindingKind string

// The kinds of finding, in the order of the check.
const (
	NonceAskedTwice FindingKind = "nonce-asked-twice"
	TooManyRedeals  FindingKind = "too-many-redeals"
	NoRecord        FindingKind = "no-record"
	Malformed       FindingKind = "malformed"
	BadSignature    FindingKind = "bad-signature"
	OpeningMismatch FindingKind = "opening-mismatch"
	InvalidTicket   FindingKind = "invalid-ticket"
	UnfairPattern   FindingKind = "unfair-pattern"
	TicketMissing   FindingKind = "ticket-missing"
	TicketsUnbound  FindingKind = "tickets-unbound"
	DrawChanged     FindingKind = "draw-changed"
	PrizesChanged   FindingKind = "prizes-changed"
	NoKey           FindingKind = "no-key"
	KeyMismatch     FindingKind = "key-mismatch"
	NotPermutation  FindingKind = "not-permutation"
	WrongBall       FindingKind = "wrong-ball"
	WrongWinner     FindingKind = "wrong-winner"

	// These need a transcript; see [Report.CrossCheck].
	UnknownSigner   FindingKind = "unknown-signer"
	NotInTranscript FindingKind = "not-in-transcript"
	PrivateGame     FindingKind = "private-game"
)

// IsFailure reports whether a finding of this kind fails its round.
func (k FindingKind) IsFailure() bool {
	return !slices.Contains([]FindingKind{NoRecord, BadSignature, TicketsUnbound, NoKey, UnknownSigner, NotInTranscript}, k)
}

// A Finding is something that is wrong with a round, or that could not be checked.
type Finding struct {
	Kind FindingKind `json:"finding"`
	// IsSigned means that the finding is a failure that follows from what the attesting seat signed.
	IsSigned bool   `json:"signed"`
	Detail   string `json:"detail"`
}

// A Result is the outcome of [CheckRound].
type Result struct {
	Status      Status    `json:"status"`
	Findings    []Finding `json:"findings"` // at most one of each kind, in the order of the check
	HasCut      bool      `json:"cut"`      // the guest cut the record's deck
	RedealCount int       `json:"redeals"`  // the phone's reveals that ended in no verified deck
	// IsUnshown means that the phone revealed a nonce for the deck, and showed none of its balls.
	IsUnshown bool `json:"unshown"`
	// IsAttested means that the attestation's signature is valid.
	IsAttested bool `json:"attested"`
	// Code is the record's draw code, or "" if there is no well-formed record.
	Code string `json:"code"`
}

// HasFinding reports whether the result has a finding of that kind.
func (r *Result) HasFinding(kind FindingKind) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind == kind })
}

// addFinding appends a finding and updates the status.
func (r *Result) addFinding(kind FindingKind, isSigned bool, detail string) {
	r.Findings = append(r.Findings, Finding{kind, isSigned, detail})
	if kind.IsFailure() {
		r.Status = Failed
	} else if r.Status == Verified {
		r.Status = Unverified
	}
}
