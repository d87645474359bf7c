package membership

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game/wire"
)

// MaxJoinBytes limits the body of a Join. It is part of the protocol.
const MaxJoinBytes = 32 << 10

// A Seat is one application by a key that a card has certified for this table.
// Its fields do not change.
type Seat struct {
	ID       wire.SeatID
	Nick     string
	Card     *identity.Certificate
	ShareKey deck.PublicKey
	Witness  bool

	application *application
	foldedNick  string // as the admission policy compares it
	nickKey     string // as validation compares it
	holderID    identity.SubjectID
	mayCall     bool
}

// MayCall reports whether the seat's card is on the whitelist, and is no witness here.
func (s *Seat) MayCall() bool { return s.mayCall }

// An Applicant is a request for a seat, before its card has signed.
type Applicant struct {
	Card    identity.Signer
	Nick    string
	Witness bool
}

// A JoinBody is the body of a Join.
type JoinBody struct {
	Nick          string         `cbor:"1,keyasint"`
	ShareKey      deck.PublicKey `cbor:"2,keyasint"`
	Certificate   []byte         `cbor:"3,keyasint"`
	Intermediates [][]byte       `cbor:"4,keyasint,omitempty"`
	Signature     []byte         `cbor:"5,keyasint"`
	Witness       bool           `cbor:"6,keyasint,omitempty"`
}

// BuildStatement returns what the card signs. It is bound to one table and one seat key.
func (b JoinBody) BuildStatement(tableID wire.Hash, seat wire.SeatID) []byte {
	hash := wire.HashWithDomain("join", tableID[:], seat[:], b.ShareKey[:], []byte(b.Nick))
	return hash[:]
}

// PreviewSeat applies the charter's admission rules to applicant, and returns its
// seat without keys. It needs no signature, and so no PIN.
func (ms *Membership) PreviewSeat(applicant Applicant) (*Seat, error) {
	body := JoinBody{Nick: applicant.Nick, Witness: applicant.Witness, Intermediates: applicant.Card.Intermediates()}
	return ms.newSeat(body, applicant.Card.Certificate())
}

// SignJoin has applicant's card certify the seat key of secret, which is the
// card's only signature at a table. It reads only immutable state, so it may
// run concurrently with other methods.
func (ms *Membership) SignJoin(applicant Applicant, secret wire.Secret) (*wire.Message, error) {
	card := applicant.Card
	body := JoinBody{Nick: applicant.Nick, Witness: applicant.Witness, ShareKey: secret.ShareKey().Public(), Certificate: card.Certificate().DER()}
	if ms.roots != nil {
		body.Intermediates = card.Intermediates()
	}
	var err error
	body.Signature, err = card.Sign(body.BuildStatement(ms.tableID, secret.ID()))
	if err != nil {
		return nil, err
	}
	m := secret.Sign(ms.tableID, wire.UnsignedMessage{Kind: wire.KindJoin, Body: wire.Encode(body)})
	_, err = ms.ParseJoin(m)
	return m, err
}

// ParseJoin validates a Join against the charter, and returns the seat that it requests.
func (ms *Membership) ParseJoin(m *wire.Message) (*Seat, error) {
	if len(m.Body) > MaxJoinBytes {
		return nil, fmt.Errorf("the Join has %d bytes, expected %d bytes at most", len(m.Body), MaxJoinBytes)
	}
	body, err := wire.Decode[JoinBody](m.Body)
	if err != nil {
		return nil, err
	}
	certificate, err := identity.ParseCertificate(body.Certificate)
	if err != nil {
		return nil, err
	}
	seat, err := ms.newSeat(body, certificate)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(body.ShareKey.Check(), certificate.Verify(body.BuildStatement(ms.tableID, m.Author), body.Signature)); err != nil {
		return nil, err
	}
	seat.ID, seat.ShareKey, seat.application = m.Author, body.ShareKey, &application{id: m.ID}
	return seat, nil
}

// newSeat applies the charter's admission rules to a certificate, and returns its seat without keys.
func (ms *Membership) newSeat(body JoinBody, certificate *identity.Certificate) (*Seat, error) {
	charter, fingerprint := ms.charter, certificate.Fingerprint()
	isWhitelisted := slices.Contains(charter.Callers, fingerprint)
	if err := charter.Protocol.CheckName(body.Nick); err != nil {
		return nil, fmt.Errorf("the nick %.32q is invalid: %w", body.Nick, err)
	}
	if len(charter.Admit) > 0 && !slices.Contains(charter.Admit, fingerprint) {
		return nil, ReasonNotListed.Wrap(fmt.Errorf("card %v is not on the table's admission list; ask the opener to add it", fingerprint))
	}
	if body.Witness && !isWhitelisted {
		return nil, ReasonWitness.Wrap(fmt.Errorf("%w, and %v is not", ErrWitnessNotListed, fingerprint))
	}
	seat := &Seat{
		Nick: body.Nick, Card: certificate, Witness: body.Witness,
		foldedNick: wire.FoldName(body.Nick), nickKey: charter.Protocol.NickKey(body.Nick),
		holderID: certificate.KeyID(), mayCall: isWhitelisted && !body.Witness,
	}
	if ms.roots == nil {
		return seat, nil
	}
	var err error
	seat.holderID, err = ms.roots.Admit(certificate, body.Intermediates, time.Unix(charter.Time, 0))
	if err != nil {
		return nil, ReasonUntrusted.Wrap(fmt.Errorf("by the table's trust roots, %w", err))
	}
	return seat, nil
}
