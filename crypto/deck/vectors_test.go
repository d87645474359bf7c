package deck

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// Stored games hold these forms, and a restarted seat must repeat its messages
// byte for byte. If an answer here changes, so must the version in domain.

func TestKnownOrders(t *testing.T) {
	counting := [32]byte{}
	for i := range counting {
		counting[i] = byte(i)
	}
	for _, c := range []struct {
		seed     [32]byte
		n        int
		expected []int // the start of the order
	}{
		{counting, -1, nil},
		{counting, 0, nil},
		{counting, 1, []int{0}},
		{[32]byte{}, 8, []int{3, 5, 0, 4, 7, 2, 1, 6}},
		{counting, 8, []int{7, 6, 3, 1, 2, 4, 0, 5}},
		{counting, 75, []int{10, 73, 61, 18, 55, 69, 16, 70, 60, 27, 30, 24}},
		{counting, 1000, []int{796, 45, 666, 569, 152, 82, 407, 579, 90, 104, 226, 172}},
	} {
		if got := Order(c.seed, c.n); len(got) != max(c.n, 0) || !slices.Equal(got[:len(c.expected)], c.expected) {
			t.Errorf("Order(%x, %d) = %v, expected %v", c.seed, c.n, got, c.expected)
		}
	}
}

func TestKnownMessages(t *testing.T) {
	p, public := newFixture(3), must.Get(New(8))
	dealing := p.dealings[0]
	s, d := Shuffle(newTestSeed(0), newTestBinding(0), p.key, public)
	dec, _ := p.shares[1].Decrypt(newTestBinding(1), d, Range{2, 1})
	for _, c := range []struct {
		name   string
		got    []byte
		size   int
		sha256 string
	}{
		{"public key", p.keys[0][:], 32, "bfbd6b2ce6dc8d25e3b198e5abf4ed23c210a8a277bc0171ce7e74e41b3cbd49"},
		{"commitments", dealing.Commitments, 64, "a2fdc397983f4eddf1a02492f0936978db9eb822377c6db483ed79cfdb09c111"},
		{"ephemeral key", dealing.Ephemeral[:], 32, "1f6599252a3b07d0e805c8c5af1eddff4a9bd07c4f2ccba0ae3e0eb2c311ae23"},
		{"dealing proof", dealing.Proof, 128, "142ed1896074bef48f24ef6f609da14733686f9b78094d4b9242caba0c6dff20"},
		{"share", dealing.Shares[2][:], 32, "b0968374962837f8ed04441efd1816b6004355fdb2c48f72291a1d2304f7d5c9"},
		{"complaint", p.checked[0].Complain(p.secrets[2], 2), 128, "b107d937953a119a56f3310f1abd7b2af73b2b58f64aefb87be363e5862ba78a"},
		{"public deck", public.Bytes(), 512, "9e4597495e01fcc7d844dbf84e4b4de2fb1758fb001b18879071faf3052e8b5c"},
		{"shuffled cards", s.Cards, 512, "2f40deca74451a06efed00fdc03ebf614be93e6ac67ccbd1ebc682f302f9f0e7"},
		{"shuffle proof", s.Proof, 1088, "66a350102665f0815c9e4ca6f0e95301242160bd695778be1268a3928e23fc6a"},
		{"decryption", dec, 128, "7ca3cb3045001ac7f7e5179fc7c0148a5789a5c324d85bb2c8102e5dcc12c619"},
	} {
		if sum := sha256.Sum256(c.got); len(c.got) != c.size || hex.EncodeToString(sum[:]) != c.sha256 {
			t.Errorf("%s: %d bytes with hash %x, expected %d with %s", c.name, len(c.got), sum, c.size, c.sha256)
		}
	}
	if got, expected := p.decryptDeck(d), []int{3, 7, 2, 5, 6, 8, 4, 1}; !slices.Equal(got, expected) {
		t.Errorf("the deck holds %v, expected %v", got, expected)
	}
}
