package deck

import (
	"bytes"
	"errors"
	"slices"
	"testing"
)

// Each target starts from an honest message. A fuzzer cannot make a proof, so
// anything else that is accepted is a forgery or a second encoding.

func FuzzVerify(f *testing.F) {
	p := newFixture(2)
	in := p.newShuffledDeck(3)
	s, _ := Shuffle(newTestSeed(0), newTestBinding(0), p.key, in)
	f.Add(s.Cards, s.Proof)
	f.Add(make([]byte, len(s.Cards)), make([]byte, len(s.Proof)))
	f.Fuzz(func(t *testing.T, cards, proof []byte) {
		_, err := Verify(newTestBinding(0), p.key, in, Shuffled{cards, proof})
		if honest := bytes.Equal(cards, s.Cards) && bytes.Equal(proof, s.Proof); honest != (err == nil) {
			t.Errorf("honest: %t, error: %v", honest, err)
		}
	})
}

func FuzzCheckDealing(f *testing.F) {
	p := newFixture(3)
	expected := p.dealings[0]
	f.Add(expected.Commitments, expected.Ephemeral[:], expected.Proof, expected.Shares[1][:])
	f.Add(expected.Commitments, expected.Ephemeral[:], expected.Proof, []byte{})
	f.Add(make([]byte, len(expected.Commitments)), []byte{}, make([]byte, knowledgeProofSize), []byte{})
	f.Fuzz(func(t *testing.T, commitments, ephemeral, proof, share []byte) {
		d := Dealing{commitments, padToWord(ephemeral), proof, slices.Clone(expected.Shares)}
		d.Shares[1] = padToWord(share)
		checked, err := CheckDealing(newTestBinding(0), p.keys, d)
		honest := bytes.Equal(commitments, expected.Commitments) && d.Ephemeral == expected.Ephemeral && bytes.Equal(proof, expected.Proof)
		if honest != (err == nil) {
			t.Fatalf("honest: %t, error: %v", honest, err)
		}
		if !honest {
			return
		}
		_, receiveErr := checked.Receive(p.secrets[1], 1)
		verifyErr := checked.VerifyComplaint(1, checked.Complain(p.secrets[1], 1))
		if errors.Is(receiveErr, ErrBadShare) != (verifyErr == nil) {
			t.Errorf("the recipient and the verifier disagree: Receive: %v; VerifyComplaint: %v", receiveErr, verifyErr)
		}
	})
}

func FuzzVerifyComplaint(f *testing.F) {
	p := newFixture(3)
	d := p.corruptShare(1, 0, 1)
	expected := d.Complain(p.secrets[1], 1)
	f.Add(1, []byte(expected))
	f.Add(2, []byte(d.Complain(p.secrets[2], 2)))
	f.Add(-1, make([]byte, 4*wordSize))
	f.Fuzz(func(t *testing.T, seat int, c []byte) {
		err := d.VerifyComplaint(seat, c)
		if honest := seat == 1 && bytes.Equal(c, expected); honest != (err == nil) {
			t.Errorf("honest: %t, error: %v", honest, err)
		}
	})
}

func FuzzVerifyDecryption(f *testing.F) {
	p := newFixture(3)
	d := p.newShuffledDeck(3)
	expected, _ := p.shares[1].Decrypt(newTestBinding(1), d, Range{2, 1})
	f.Add(1, 2, []byte(expected))
	f.Add(0, 0, make([]byte, 4*wordSize))
	f.Fuzz(func(t *testing.T, seat, pos int, dec []byte) {
		_, err := p.key.VerifyDecryption(newTestBinding(1), seat, d, Range{pos, 1}, dec)
		if honest := seat == 1 && pos == 2 && bytes.Equal(dec, expected); honest != (err == nil) {
			t.Errorf("honest: %t, error: %v", honest, err)
		}
	})
}

func FuzzReceiveTransfer(f *testing.F) {
	p := newFixture(3)
	expected := p.newTransfer()
	f.Add(0, 0, expected)
	f.Add(0, 1, expected)
	f.Add(-1, -1, make([]byte, len(expected)))
	f.Fuzz(func(t *testing.T, seat, index int, transfer []byte) {
		_, err := p.key.ReceiveTransfer(newTestBinding(0), seat, transfer, p.secrets[1], index)
		if honest := seat == 0 && index == 0 && bytes.HasPrefix(transfer, expected[:ComputeTransferSize(1)]); honest != (err == nil) {
			t.Errorf("honest: %t, error: %v", honest, err)
		}
	})
}

func FuzzPublicKey(f *testing.F) {
	f.Add(base.Bytes())
	f.Add([]byte{})
	f.Fuzz(func(t *testing.T, b []byte) {
		k := PublicKey(padToWord(b))
		_, err := Deal(newTestSeed(0), newTestBinding(0), []PublicKey{k})
		if (k.Check() == nil) != (err == nil) {
			t.Errorf("Check: %v; Deal: %v", k.Check(), err)
		}
	})
}

func padToWord(b []byte) (word [32]byte) {
	copy(word[:], b)
	return word
}
