package deck

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

func TestPublicKeyCheck(t *testing.T) {
	if err := NewSecretKey(Seed{}).Public().Check(); err != nil {
		t.Error(err)
	}
	good := NewSecretKey(newTestSeed(0)).Public()
	highBit := good
	highBit[31] |= 0x80
	for name, k := range map[string]PublicKey{"identity": {}, "negative": {1}, "high bit": highBit} {
		if k.Check() == nil {
			t.Errorf("%s: Check passed", name)
		}
		if _, err := Deal(newTestSeed(0), newTestBinding(0), []PublicKey{good, k}); err == nil {
			t.Errorf("%s: Deal encrypted a share to it", name)
		}
	}
}

func TestSeatCounts(t *testing.T) {
	for seats, expected := range map[int]int{1: 1, 2: 2, 3: 2, 4: 3, 5: 3, 63: 32, maxSeats: 33} {
		if got := newFixtureWithDealers(seats, 1).key.Threshold(); got != expected {
			t.Errorf("%d seats have threshold %d, expected %d", seats, got, expected)
		}
	}
	for _, seats := range []int{0, maxSeats + 1} {
		to := slices.Repeat(newFixture(1).keys, seats)
		if _, err := Deal(newTestSeed(0), newTestBinding(0), to); err == nil {
			t.Errorf("dealt to %d seats", seats)
		}
		d := must.Get(buildDealing(newDealingTranscript(newTestBinding(0), to), to, one, newTestStream(0).scalars(computeThreshold(seats))))
		if _, err := CheckDealing(newTestBinding(0), to, d); err == nil {
			t.Errorf("accepted a dealing to %d seats", seats)
		}
	}
}

// Each dealer here makes a valid proof and shares that match its commitments.
func TestCheckDealingRejectsWeakParameters(t *testing.T) {
	p, r := newFixture(5), newTestStream(0).scalars(5)
	for name, c := range map[string]struct {
		ephemeral    *scalar
		coefficients []*scalar
		expected     string
	}{
		"degree too low":         {r[4], r[:2], "wrong degree"},
		"degree too high":        {r[4], r[:4], "wrong degree"},
		"degree low, padded":     {r[4], []*scalar{r[0], r[1], zero}, "wrong degree"},
		"shares readable by all": {zero, r[:3], "ephemeral key"},
	} {
		d := must.Get(buildDealing(newDealingTranscript(newTestBinding(0), p.keys), p.keys, c.ephemeral, c.coefficients))
		if _, err := CheckDealing(newTestBinding(0), p.keys, d); err == nil || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("%s: got %v, expected %q", name, err, c.expected)
		}
	}
}

// forgeDealing is seat 1's dealing with the given constant term and ephemeral
// key, proved as though x and y were their logarithms.
func forgeDealing(p *fixture, constant, ephemeral *point, x, y *scalar) error {
	d := p.dealings[1]
	d.Commitments = slices.Concat(constant.Bytes(), d.Commitments[wordSize:])
	d.Ephemeral = [32]byte(ephemeral.Bytes())
	d.Proof = proveKnowledge(newDealingTranscript(newTestBinding(1), p.keys).extend(d.Commitments, d.Ephemeral[:]), x, y)
	_, err := CheckDealing(newTestBinding(1), p.keys, d)
	return err
}

func TestCheckDealingRequiresProofOfKnowledge(t *testing.T) {
	p, r := newFixture(2), newTestStream(0).scalars(2)
	x, y, victim := r[0], r[1], p.checked[0]
	if err := forgeDealing(p, baseMul(x), baseMul(y), x, y); err != nil {
		t.Fatalf("rejected with the true logarithms: %v", err)
	}
	for name, c := range map[string]struct{ constant, ephemeral *point }{
		// The joint key would be x·G, and the attacker could read the deck.
		"rogue key": {subtractPoints(baseMul(x), victim.commitments[0]), baseMul(y)},
		// An honest complaint would then open a share of the victim's dealing.
		"copied ephemeral key":  {baseMul(x), victim.ephemeral},
		"blinded ephemeral key": {baseMul(x), addPoints(baseMul(y), victim.ephemeral)},
		"errors that cancel":    {subtractPoints(baseMul(x), victim.commitments[0]), addPoints(baseMul(y), victim.commitments[0])},
	} {
		if err := forgeDealing(p, c.constant, c.ephemeral, x, y); !errors.Is(err, errInvalidProof) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCheckDealingRejectsOtherContext(t *testing.T) {
	p := newFixture(3)
	if _, err := CheckDealing(newTestBinding(1), p.keys, p.dealings[0]); !errors.Is(err, errInvalidProof) {
		t.Errorf("another binding: got %v", err)
	}
	swapped := []PublicKey{p.keys[1], p.keys[0], p.keys[2]}
	if _, err := CheckDealing(newTestBinding(0), swapped, p.dealings[0]); !errors.Is(err, errInvalidProof) {
		t.Errorf("other recipients: got %v", err)
	}
}

func TestCheckDealingRejectsAlteredFields(t *testing.T) {
	p := newFixture(5)
	d := p.dealings[0]
	expectRejected := func(description string, d Dealing) {
		if _, err := CheckDealing(newTestBinding(0), p.keys, d); err == nil {
			t.Errorf("accepted with %s", description)
		}
	}
	forEachAlteration(d.Proof, 2*wordSize, func(description string, b []byte) {
		expectRejected("proof "+description, Dealing{d.Commitments, d.Ephemeral, b, d.Shares})
	})
	forEachAlteration(d.Commitments, len(d.Commitments), func(description string, b []byte) {
		expectRejected("commitments "+description, Dealing{b, d.Ephemeral, d.Proof, d.Shares})
	})
	expectRejected("another ephemeral key", Dealing{d.Commitments, p.dealings[1].Ephemeral, d.Proof, d.Shares})
	expectRejected("a share too few", Dealing{d.Commitments, d.Ephemeral, d.Proof, d.Shares[1:]})
	expectRejected("a share too many", Dealing{d.Commitments, d.Ephemeral, d.Proof, slices.Concat(d.Shares, d.Shares[:1])})
}

// corruptShare returns seat 0's dealing with bits of one share's byte flipped.
func (p *fixture) corruptShare(seat, byteIndex int, flip byte) *CheckedDealing {
	d := p.dealings[0]
	d.Shares = slices.Clone(d.Shares)
	d.Shares[seat][byteIndex] ^= flip
	return must.Get(CheckDealing(newTestBinding(0), p.keys, d))
}

func TestComplaintVerifiesOnlyForInvalidShare(t *testing.T) {
	p := newFixture(4)
	for victim := range p.keys {
		// Flipping the top bit makes a number beyond the group's order.
		for _, d := range []*CheckedDealing{p.corruptShare(victim, 0, 1), p.corruptShare(victim, 31, 0x80)} {
			for seat, sk := range p.secrets {
				_, receiveErr := d.Receive(sk, seat)
				verifyErr := d.VerifyComplaint(seat, d.Complain(sk, seat))
				if seat == victim && (!errors.Is(receiveErr, ErrBadShare) || verifyErr != nil) {
					t.Errorf("seat %d with an invalid share: Receive: %v; VerifyComplaint: %v", seat, receiveErr, verifyErr)
				}
				if seat != victim && (receiveErr != nil || !errors.Is(verifyErr, errValidShare)) {
					t.Errorf("seat %d with a valid share: Receive: %v; VerifyComplaint: %v", seat, receiveErr, verifyErr)
				}
			}
		}
	}
}

// Any wrong Diffie-Hellman value makes a valid share appear invalid, so only the proof
// protects an honest dealer.
func TestVerifyComplaintRejectsForgedDHValue(t *testing.T) {
	p := newFixture(3)
	d := p.checked[0]
	forgeries := forgeDH(d.newComplaintStatement(1), p.secrets[1].x, d.ephemeral)
	forgeries["another seat's complaint"] = d.Complain(p.secrets[2], 2)
	forgeries["a complaint about another dealing"] = p.checked[2].Complain(p.secrets[1], 1)
	for name, c := range forgeries {
		if err := d.VerifyComplaint(1, c); !errors.Is(err, errInvalidProof) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestVerifyComplaintRejectsAlteredBytes(t *testing.T) {
	p := newFixture(3)
	d := p.corruptShare(1, 0, 1)
	forEachAlteration(d.Complain(p.secrets[1], 1), 3*wordSize, func(description string, c []byte) {
		if d.VerifyComplaint(1, c) == nil {
			t.Errorf("accepted with %s", description)
		}
	})
}

// A seat may list another's public key as its own, but cannot complain with it.
func TestCopiedSeatKeyDecryptsNoShare(t *testing.T) {
	p := newFixture(2)
	to := []PublicKey{p.keys[0], p.keys[0]}
	d := must.Get(CheckDealing(newTestBinding(0), to, must.Get(Deal(newTestSeed(0), newTestBinding(0), to))))
	if err := d.VerifyComplaint(1, d.Complain(p.secrets[0], 0)); !errors.Is(err, errInvalidProof) {
		t.Errorf("replayed complaint: got %v", err)
	}
	dh := new(point).ScalarMult(p.secrets[0].x, d.ephemeral)
	if maskShare(d.statement, 0, dh, [32]byte{}) == maskShare(d.statement, 1, dh, [32]byte{}) {
		t.Error("two shares have one pad")
	}
}

func TestWrongSeatIsNotErrBadShare(t *testing.T) {
	p := newFixture(3)
	d := p.checked[0]
	for _, seat := range []int{-1, 1, 3} {
		if _, err := d.Receive(p.secrets[0], seat); err == nil || errors.Is(err, ErrBadShare) {
			t.Errorf("Receive as seat %d: got %v", seat, err)
		}
		if d.VerifyComplaint(seat, d.Complain(p.secrets[0], seat)) == nil {
			t.Errorf("accepted a complaint as seat %d", seat)
		}
	}
}

func TestCheckedDealingCopiesInput(t *testing.T) {
	p := newFixture(3)
	expected := p.checked[0].Complain(p.secrets[1], 1)
	clear(p.dealings[0].Shares)
	clear(p.keys)
	must.Get(p.checked[0].Receive(p.secrets[1], 1))
	if !bytes.Equal(p.checked[0].Complain(p.secrets[1], 1), expected) {
		t.Error("writing to the wire form changed a checked dealing")
	}
}
