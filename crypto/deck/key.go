package deck

import "slices"

// KeyShare is one seat's secret share of a dealing, or of a sum of dealings.
type KeyShare struct {
	seat   int
	x      *scalar
	public []byte // x·G encoded; computed by the first Decrypt
}

// SumShares adds one seat's shares of several dealings, giving its share of
// their [JointKey]. It panics if there are none or their seats differ.
func SumShares(shares []*KeyShare) *KeyShare {
	sum := &KeyShare{seat: shares[0].seat, x: zero}
	for _, s := range shares {
		if s.seat != sum.seat {
			panic("deck: SumShares of different seats")
		}
		sum.x = add(sum.x, s.x)
	}
	return sum
}

// Key is the public key under which a deck is encrypted.
type Key struct {
	commitments      polynomial
	verificationKeys []verificationKey // each filled on first use
	weightsByQuorum  map[uint64][]*scalar
}

// A verificationKey is a seat's KeyShare times the base point.
type verificationKey struct {
	point   *point
	encoded []byte
}

// JointKey adds dealings into one key. It panics if there are none or their
// recipients differ.
func JointKey(dealings []*CheckedDealing) *Key {
	first := dealings[0]
	sum := slices.Clone(first.commitments)
	for _, d := range dealings[1:] {
		if !slices.Equal(d.recipients, first.recipients) {
			panic("deck: JointKey of dealings to different seats")
		}
		for i, c := range d.commitments {
			sum[i] = new(point).Add(sum[i], c)
		}
	}
	return &Key{sum, make([]verificationKey, len(first.recipients)), map[uint64][]*scalar{}}
}

// Threshold returns the number of seats required to open a card.
func (k *Key) Threshold() int { return len(k.commitments) }

// public returns the ElGamal public key.
func (k *Key) public() *point { return k.commitments[0] }

func (k *Key) verificationKey(seat int) verificationKey {
	if k.verificationKeys[seat].point == nil {
		p := k.commitments.evaluate(seat)
		k.verificationKeys[seat] = verificationKey{p, p.Bytes()}
	}
	return k.verificationKeys[seat]
}

// lagrangeWeights returns the Lagrange coefficients of seats, which must be ascending.
func (k *Key) lagrangeWeights(seats []int) []*scalar {
	var set uint64
	for _, seat := range seats {
		set |= 1 << seat
	}
	if k.weightsByQuorum[set] == nil {
		if len(k.weightsByQuorum) == maxCachedQuorums {
			clear(k.weightsByQuorum)
		}
		k.weightsByQuorum[set] = computeLagrangeWeights(seats)
	}
	return k.weightsByQuorum[set]
}
