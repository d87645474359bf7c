package deck

import (
	"crypto/subtle"
	"fmt"
	"slices"
)

// Dealing is one seat's part of the deck key, shared among n seats so that any
// n/2+1 of them can use it (Feldman's scheme).
type Dealing struct {
	// Commitments holds the polynomial's n/2+1 coefficients as points, the
	// constant term first.
	Commitments []byte
	// Ephemeral is the key under which the shares are encrypted.
	Ephemeral [32]byte
	// Proof shows knowledge of the constant term, so that the dealer cannot
	// cancel the others' keys, and of the ephemeral key, so that a complaint
	// opens no other dealing. It does not cover Shares: the caller must
	// authenticate those, and only a Complaint can prove one invalid.
	Proof []byte
	// Shares holds one encrypted share for each recipient.
	Shares [][32]byte
}

// CheckedDealing is a Dealing whose public parts have been verified.
type CheckedDealing struct {
	statement   transcript
	recipients  []PublicKey
	commitments polynomial
	ephemeral   *point
	shares      [][32]byte
}

// computeThreshold returns the size of the smallest majority of n seats.
func computeThreshold(n int) int { return n/2 + 1 }

func checkSeatCount(n int) error {
	if n < 1 || n > maxSeats {
		return fmt.Errorf("recipient count is %d, expected 1 to %d", n, maxSeats)
	}
	return nil
}

func checkSeat(seat, n int) error {
	if seat < 0 || seat >= n {
		return fmt.Errorf("seat index is %d, expected 0 to %d", seat, n-1)
	}
	return nil
}

func newDealingTranscript(b Binding, recipients []PublicKey) transcript {
	keys := make([]byte, 0, wordSize*len(recipients))
	for _, k := range recipients {
		keys = append(keys, k[:]...)
	}
	return newTranscript("dealing", b[:], keys)
}

// Deal shares a fresh secret among the holders of the keys in to, with a
// polynomial of degree len(to)/2.
func Deal(seed Seed, b Binding, recipients []PublicKey) (Dealing, error) {
	if err := checkSeatCount(len(recipients)); err != nil {
		return Dealing{}, err
	}
	t := newDealingTranscript(b, recipients)
	random := t.secrets(seed[:])
	ephemeral := random.scalar()
	return buildDealing(t, recipients, ephemeral, random.scalars(computeThreshold(len(recipients))))
}

func buildDealing(t transcript, recipients []PublicKey, ephemeral *scalar, coefficients []*scalar) (Dealing, error) {
	d := Dealing{Ephemeral: [32]byte(baseMul(ephemeral).Bytes())}
	for _, c := range coefficients {
		d.Commitments = append(d.Commitments, baseMul(c).Bytes()...)
	}
	t = t.extend(d.Commitments, d.Ephemeral[:])
	d.Proof = proveKnowledge(t, coefficients[0], ephemeral)
	for seat, key := range recipients {
		p, err := key.decodePoint()
		if err != nil {
			return Dealing{}, fmt.Errorf("bad public key for seat %d: %w", seat, err)
		}
		share := [32]byte(evaluateShare(coefficients, seat).Bytes())
		d.Shares = append(d.Shares, maskShare(t, seat, new(point).ScalarMult(ephemeral, p), share))
	}
	return d, nil
}

// maskShare encrypts or decrypts a seat's share with the Diffie-Hellman value
// of the ephemeral key and the seat's key.
func maskShare(statement transcript, seat int, dh *point, share [32]byte) [32]byte {
	pad := statement.extend(encodeInt(seat), dh.Bytes()).stream("pad").bytes(len(share))
	subtle.XORBytes(share[:], share[:], pad)
	return share
}

// CheckDealing verifies the public parts of d: its sizes, its degree and its
// proof. The caller must validate the keys in to with [PublicKey.Check].
func CheckDealing(b Binding, recipients []PublicKey, d Dealing) (*CheckedDealing, error) {
	checked, err := checkDealing(b, recipients, d)
	if err != nil {
		return nil, fmt.Errorf("bad dealing: %w", err)
	}
	return checked, nil
}

func checkDealing(b Binding, recipients []PublicKey, d Dealing) (*CheckedDealing, error) {
	if err := checkSeatCount(len(recipients)); err != nil {
		return nil, err
	}
	if len(d.Shares) != len(recipients) {
		return nil, fmt.Errorf("share count is %d, expected %d (one for each seat)", len(d.Shares), len(recipients))
	}
	if expectedSize := wordSize * computeThreshold(len(recipients)); len(d.Commitments) != expectedSize {
		return nil, fmt.Errorf("wrong degree: commitments have %d bytes, expected %d", len(d.Commitments), expectedSize)
	}
	commitments, err := decodePoints(d.Commitments)
	if err != nil {
		return nil, err
	}
	if isIdentity(commitments[len(commitments)-1]) {
		return nil, fmt.Errorf("wrong degree: leading coefficient %d is zero, expected nonzero", len(commitments)-1)
	}
	ephemeral, err := PublicKey(d.Ephemeral).decodePoint()
	if err != nil {
		return nil, fmt.Errorf("ephemeral key: %w", err)
	}
	t := newDealingTranscript(b, recipients).extend(d.Commitments, d.Ephemeral[:])
	if err := verifyKnowledge(t, commitments[0], ephemeral, d.Proof); err != nil {
		return nil, err
	}
	return &CheckedDealing{t, slices.Clone(recipients), commitments, ephemeral, slices.Clone(d.Shares)}, nil
}
