package wire

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// A Charter is a table's first message: the terms that its seats agree to.
type Charter struct {
	// Protocol is encoded within the Game field. Sign takes 0 as CurrentProtocol.
	Protocol ProtocolVersion `cbor:"-"`

	Name           string                 `cbor:"1,keyasint"`
	Game           string                 `cbor:"2,keyasint"`
	Settings       []byte                 `cbor:"3,keyasint"` // encoded by the game
	SeatCount      int                    `cbor:"4,keyasint"` // including the opener's
	RoundCount     int                    `cbor:"5,keyasint"`
	MessageTimeout time.Duration          `cbor:"6,keyasint"` // for a message that is due
	CallerTimeout  time.Duration          `cbor:"7,keyasint"` // the longest wait for a caller
	Callers        []identity.Fingerprint `cbor:"8,keyasint"` // the whitelist, in the order of terms
	Admit          []identity.Fingerprint `cbor:"9,keyasint,omitempty"`
	Roots          [][]byte               `cbor:"10,keyasint,omitempty"` // CA certificates
	CRLs           [][]byte               `cbor:"11,keyasint,omitempty"`
	// Time, in Unix seconds, is when cards must be valid. No clock is read for
	// that, so a transcript still audits after its certificates expire.
	Time  int64    `cbor:"12,keyasint"`
	Nonce [16]byte `cbor:"13,keyasint"`

	WitnessCount  int  `cbor:"14,keyasint,omitempty"` // of SeatCount; whitelisted cards that do not play
	NoCaller      bool `cbor:"15,keyasint,omitempty"` // the game needs none
	CanStartEarly bool `cbor:"16,keyasint,omitempty"` // the opener may begin with seats still free
}

// Sign returns the message that opens the table. Its ID is the table's ID.
func (c Charter) Sign(opener Secret) (*Message, error) {
	c.Protocol = cmp.Or(c.Protocol, CurrentProtocol)
	if err := c.Check(); err != nil {
		return nil, err
	}
	m := opener.Sign(Hash{}, UnsignedMessage{Kind: KindCharter, Body: EncodeCharter(c)})
	if len(m.encoded) > MaxMessageBytes {
		return nil, fmt.Errorf("the charter has %d bytes and the limit is %d; shorten its lists of cards and roots", len(m.encoded), MaxMessageBytes)
	}
	return m, nil
}

// ParseCharter decodes and checks the charter in m.
func ParseCharter(m *Message) (Charter, error) {
	if m.StepID != (StepID{Kind: KindCharter}) || m.Scope != (Hash{}) || len(m.Refs) > 0 {
		return Charter{}, fmt.Errorf("the message is not a charter: step %+v, scope %.8s and %d refs, expected kind %d and all else zero",
			m.StepID, m.Scope, len(m.Refs), KindCharter)
	}
	c, err := decodeCharter(m.Body)
	if err != nil {
		return Charter{}, err
	}
	return c, c.Check()
}

// Check returns an error if a field is outside its limits.
func (c Charter) Check() error {
	if err := c.Protocol.CheckName(c.Name); err != nil {
		return fmt.Errorf("invalid table name %.32q: %w", c.Name, err)
	}
	switch {
	case c.SeatCount < 1 || c.SeatCount > MaxSeats:
		return fmt.Errorf("a table has 1 to %d seats, not %d", MaxSeats, c.SeatCount)
	case c.WitnessCount < 0 || c.WitnessCount >= c.SeatCount:
		return fmt.Errorf("a table of %d seats has 0 to %d witnesses, not %d", c.SeatCount, c.SeatCount-1, c.WitnessCount)
	case c.RoundCount < 1 || c.RoundCount > MaxRounds:
		return fmt.Errorf("a table plays 1 to %d rounds, not %d", MaxRounds, c.RoundCount)
	case c.MessageTimeout < MinMessageTimeout || c.MessageTimeout > MaxMessageTimeout:
		return fmt.Errorf("the deadline must be from %v to %v, not %v", MinMessageTimeout, MaxMessageTimeout, c.MessageTimeout)
	case c.CallerTimeout < c.MessageTimeout || c.CallerTimeout > MaxCallerTimeout:
		return fmt.Errorf("the longest pause must be from the deadline (%v) to %v, not %v", c.MessageTimeout, MaxCallerTimeout, c.CallerTimeout)
	case len(c.Callers) == 0:
		return errors.New("the whitelist of callers is empty, expected at least 1 card")
	case len(c.Callers) > MaxListedCards || len(c.Admit) > MaxListedCards:
		return fmt.Errorf("the whitelist has %d cards and the admission list %d; a list may hold %d cards at most", len(c.Callers), len(c.Admit), MaxListedCards)
	case len(c.CRLs) > 0 && len(c.Roots) == 0:
		return fmt.Errorf("the charter has %d revocation lists but no roots, expected at least 1 root", len(c.CRLs))
	}
	return nil
}
