package membership

// A RefusalReason is the category of an admission rule. It discloses nothing about a card.
type RefusalReason string

// The reasons for which an applicant gets no seat.
const (
	ReasonFull      RefusalReason = "full"
	ReasonNick      RefusalReason = "nick"
	ReasonSeated    RefusalReason = "seated"
	ReasonNotListed RefusalReason = "not_listed"
	ReasonUntrusted RefusalReason = "untrusted"
	ReasonWitness   RefusalReason = "witness"
	ReasonReserved  RefusalReason = "reserved"
	ReasonBegun     RefusalReason = "begun"
	ReasonConvicted RefusalReason = "convicted"
)

var refusalDescriptions = map[RefusalReason]string{
	ReasonFull:      "the table is full",
	ReasonNick:      "the nick is taken or unusable",
	ReasonSeated:    "the card or its holder already has a seat",
	ReasonNotListed: "the card is not on the admission list",
	ReasonUntrusted: "the table's trust roots do not admit the card",
	ReasonWitness:   "there is no witness's seat for the card",
	ReasonReserved:  "the free seats are kept for witnesses or a caller",
	ReasonBegun:     "the table has begun, and takes no latecomer",
	ReasonConvicted: "the card's holder is convicted here",
}

// Describe returns the reason as a clause, or "" if it is unknown.
func (r RefusalReason) Describe() string { return refusalDescriptions[r] }

// Wrap returns err as an [AdmissionError] with this reason.
func (r RefusalReason) Wrap(err error) error { return &AdmissionError{err, r} }

// An AdmissionError says which admission rule an applicant fails.
type AdmissionError struct {
	error
	Reason RefusalReason
}

func (e *AdmissionError) Unwrap() error { return e.error }
