package deck

import (
	"errors"
	"fmt"
)

// ErrBadShare means that a share does not match its dealing's commitments. The
// seat can prove that with [CheckedDealing.Complain].
var ErrBadShare = errors.New("the key share does not match the dealer's commitments")

// Complaint lets anyone decrypt one share of one dealing. It is the
// Diffie-Hellman value behind that share, then a proof that it is correct.
type Complaint []byte

// Receive decrypts the share of seat, an index into the dealing's recipients.
// Only [ErrBadShare] is the dealer's fault.
func (d *CheckedDealing) Receive(sk *SecretKey, seat int) (*KeyShare, error) {
	if err := checkSeat(seat, len(d.recipients)); err != nil {
		return nil, err
	}
	if sk.public != d.recipients[seat] {
		return nil, fmt.Errorf("the share of seat %d is encrypted to key %.8x, expected the recipient's key %.8x", seat, d.recipients[seat][:], sk.public[:])
	}
	x, isValid := d.decryptShare(seat, new(point).ScalarMult(sk.x, d.ephemeral))
	if !isValid {
		return nil, ErrBadShare
	}
	return &KeyShare{seat: seat, x: x}, nil
}

// Complain discloses the share of seat, valid or not. It returns nil if seat is
// out of range.
func (d *CheckedDealing) Complain(sk *SecretKey, seat int) Complaint {
	if checkSeat(seat, len(d.recipients)) != nil {
		return nil
	}
	_, c := proveDH(d.newComplaintStatement(seat), sk.x, d.ephemeral)
	return c
}

// VerifyComplaint returns nil if c proves that the dealer gave seat an invalid share. An
// error means that the complaint is false or malformed.
func (d *CheckedDealing) VerifyComplaint(seat int, c Complaint) error {
	if err := d.verifyComplaint(seat, c); err != nil {
		return fmt.Errorf("false complaint: %w", err)
	}
	return nil
}

var errValidShare = errors.New("the share matches the dealer's commitments")

func (d *CheckedDealing) verifyComplaint(seat int, c Complaint) error {
	if err := checkSeat(seat, len(d.recipients)); err != nil {
		return err
	}
	public, err := d.recipients[seat].decodePoint()
	if err != nil {
		return fmt.Errorf("public key of seat %d: %w", seat, err)
	}
	dh, err := verifyDH(d.newComplaintStatement(seat), public, d.ephemeral, c)
	if err != nil {
		return err
	}
	if _, isValid := d.decryptShare(seat, dh); isValid {
		return errValidShare
	}
	return nil
}

func (d *CheckedDealing) newComplaintStatement(seat int) transcript {
	return newTranscript("complaint", d.statement[:], encodeInt(seat), d.shares[seat][:])
}

// decryptShare decrypts the share of seat with dh and checks it against the
// commitments. The recipient and every verifier of a complaint call it, so they
// always agree.
func (d *CheckedDealing) decryptShare(seat int, dh *point) (x *scalar, isValid bool) {
	plain := maskShare(d.statement, seat, dh, d.shares[seat])
	x = reduce(plain[:])
	return x, baseMul(x).Equal(d.commitments.evaluate(seat)) == 1
}
