package deck

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// newTransfer returns the transfer of seat 0's share to seats 1 and 2.
func (p *fixture) newTransfer() []byte {
	return must.Get(p.shares[0].Transfer(newTestSeed(0), newTestBinding(0), p.keys[1:3]))
}

func TestTransferredShareDecryptsForItsSeat(t *testing.T) {
	p := newFixture(4)
	d, transfer := p.newShuffledDeck(4), p.newTransfer()
	if len(transfer) != ComputeTransferSize(2) || bytes.Contains(transfer, p.shares[0].x.Bytes()) {
		t.Fatalf("the transfer is %x, expected %d bytes without the plain share", transfer, ComputeTransferSize(2))
	}
	for index, recipient := range p.secrets[1:3] {
		share := must.Get(p.key.ReceiveTransfer(newTestBinding(0), 0, transfer, recipient, index))
		decryption, _ := share.Decrypt(newTestBinding(9), d, Range{2, 1})
		partials := p.newPartials(t, d, 2)[:p.key.Threshold()]
		partials[0] = must.Get(p.key.VerifyDecryption(newTestBinding(9), 0, d, Range{2, 1}, decryption))
		if card, expected := must.Get(p.key.Open(d, 2, partials)), p.decryptDeck(d)[2]; card != expected {
			t.Errorf("recipient %d opens card %d, expected %d", index, card, expected)
		}
	}
}

func TestTransferIsDeterministicAndMasksEachRecipientSeparately(t *testing.T) {
	p := newFixture(3)
	if !bytes.Equal(p.newTransfer(), p.newTransfer()) {
		t.Error("two transfers with one seed differ")
	}
	repeated := must.Get(p.shares[0].Transfer(newTestSeed(0), newTestBinding(0), []PublicKey{p.keys[1], p.keys[1]}))
	if bytes.Equal(repeated[wordSize:2*wordSize], repeated[2*wordSize:]) {
		t.Error("two indexes with one public key have the same mask")
	}
}

func TestTransferRejectsInvalidRecipient(t *testing.T) {
	p := newFixture(2)
	if _, err := p.shares[0].Transfer(newTestSeed(0), newTestBinding(0), []PublicKey{p.keys[1], {}}); err == nil {
		t.Error("accepted the identity as a recipient's key")
	}
}

func TestReceiveTransferRejectsOtherContext(t *testing.T) {
	p := newFixture(4)
	b, transfer := newTestBinding(0), p.newTransfer()
	for name, c := range map[string]struct {
		key       *Key
		binding   Binding
		seat      int
		recipient *SecretKey
		index     int
	}{
		"another deal's key":        {newFixtureWithDealers(4, 2).key, b, 0, p.secrets[1], 0},
		"other binding":             {p.key, newTestBinding(1), 0, p.secrets[1], 0},
		"other seat":                {p.key, b, 3, p.secrets[1], 0},
		"negative seat":             {p.key, b, -1, p.secrets[1], 0},
		"seat outside the roster":   {p.key, b, 4, p.secrets[1], 0},
		"seat that is no recipient": {p.key, b, 0, p.secrets[3], 0},
		"another recipient's index": {p.key, b, 0, p.secrets[1], 1},
		"negative index":            {p.key, b, 0, p.secrets[1], -1},
		"index after the last":      {p.key, b, 0, p.secrets[1], 2},
		"index that overflows":      {p.key, b, 0, p.secrets[1], int(^uint(0) >> 1)},
	} {
		if _, err := c.key.ReceiveTransfer(c.binding, c.seat, transfer, c.recipient, c.index); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

func TestReceiveTransferRejectsAnotherSeatsShare(t *testing.T) {
	p := newFixture(3)
	forged := &KeyShare{seat: 0, x: p.shares[2].x}
	transfer := must.Get(forged.Transfer(newTestSeed(0), newTestBinding(0), p.keys[1:2]))
	if _, err := p.key.ReceiveTransfer(newTestBinding(0), 0, transfer, p.secrets[1], 0); err == nil {
		t.Error("accepted seat 2's share as seat 0's")
	}
}

func TestReceiveTransferRejectsTamperedBytes(t *testing.T) {
	p := newFixture(3)
	transfer := p.newTransfer()[:ComputeTransferSize(1)] // all that the first recipient reads
	for offset := range transfer {
		flipped := slices.Clone(transfer)
		flipped[offset] ^= 0x80
		for name, tampered := range map[string][]byte{"flipped": flipped, "truncated": transfer[:offset]} {
			if _, err := p.key.ReceiveTransfer(newTestBinding(0), 0, tampered, p.secrets[1], 0); err == nil {
				t.Errorf("accepted a transfer that is %s at byte %d", name, offset)
			}
		}
	}
}
