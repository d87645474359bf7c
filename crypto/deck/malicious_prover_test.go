package deck

import (
	"errors"
	"slices"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// A maliciousProver runs the real shuffle prover, on arbitrary cards and weights.
type maliciousProver struct {
	*fixture
	in *Deck

	// tamperCards changes the cards after an honest shuffle, before they are hashed.
	tamperCards func(u, v []*point)
	// The weights b have three uses, and each can be modified separately.
	committed, inProduct, inMultiExp func(b []*scalar)
	// tamperArgument changes the finished argument, knowing the challenges.
	tamperArgument func(arg *argument, statement transcript, out *Deck)
}

const maliciousDeckSize = 6

func (c maliciousProver) prove() (Shuffled, transcript, *Deck) {
	n, key, random := c.in.Len(), c.key.public(), newTestStream(1)
	pi, factors := newRandomPermutation(random, n), random.scalars(n)
	cards := reencrypt(key, c.in, factors)
	pi.apply(cards, cardSize)
	out := must.Get(decodeDeck(cards, n))
	if c.tamperCards != nil {
		c.tamperCards(out.u, out.v)
		for i := range n {
			copy(out.card(i), encode(out.u[i], out.v[i]))
		}
	}
	statement := newShuffleTranscript(newTestBinding(0), c.key, c.in).extend(out.encoded)
	arg, verifier := new(argument), challenger{statement}

	a := opening{pi.permuteScalars(listPositions(n)), random.scalar()}
	arg.a = a.commit()
	powers, blind := verifier.derivePowers(arg.a, n), random.scalar()
	b := func(tamper func([]*scalar)) opening {
		values := pi.permuteScalars(powers)
		if tamper != nil {
			tamper(values)
		}
		return opening{values, blind}
	}
	arg.b = b(c.committed).commit()
	y, z := verifier.deriveYZ(arg.b)

	product := newProductProver(random, foldOpenings(a, b(c.inProduct), y, z))
	multiExp := newMultiExpProver(random, b(c.inMultiExp), powers, factors)
	arg.product, arg.multiExp = product.commit(), multiExp.commit(key, out)
	e := verifier.deriveE(arg)
	arg.productResponse, arg.multiExpResponse = product.respond(e), multiExp.respond(e)
	if c.tamperArgument != nil {
		c.tamperArgument(arg, statement, out)
	}
	return Shuffled{out.Bytes(), arg.encode()}, statement, out
}

func addPoints(p, q *point) *point      { return new(point).Add(p, q) }
func subtractPoints(p, q *point) *point { return new(point).Subtract(p, q) }

// evaluateEquation evaluates an equation term by term, without a batch.
func evaluateEquation(eq equation) *point {
	sum := identity
	for _, term := range eq {
		sum = addPoints(sum, new(point).ScalarMult(term.s, term.p))
	}
	return sum
}

// requireRejected runs c and requires Verify to reject its proof. It returns the
// equations that fail, numbered as in docs/proofs.md, and the tampered deck.
func (c maliciousProver) requireRejected(t *testing.T) (failed []int, out *Deck) {
	t.Helper()
	s, statement, out := c.prove()
	if d, err := Verify(newTestBinding(0), c.key, c.in, s); !errors.Is(err, errInvalidProof) || d != nil {
		t.Fatalf("Verify returned %v, expected a verification failure and no deck", err)
	}
	arg := must.Get(decodeArgument(s.Proof, c.in.Len()))
	for i, eq := range arg.buildEquations(statement, c.key.public(), c.in, out) {
		if !isIdentity(evaluateEquation(eq)) {
			failed = append(failed, i+1)
		}
	}
	return failed, out
}

// Control: without it, a bug in maliciousProver could make the tests below pass.
func TestVerifyAcceptsMaliciousProverWithoutTampering(t *testing.T) {
	p := newFixture(3)
	c := maliciousProver{fixture: p, in: p.newShuffledDeck(maliciousDeckSize)}
	s, _, _ := c.prove()
	if _, err := Verify(newTestBinding(0), p.key, c.in, s); err != nil {
		t.Fatal(err)
	}
}

// Each prover here corrupts the deck and satisfies every equation but one.
func TestEachShuffleEquationIsRequired(t *testing.T) {
	// Adding card 1 to card 0 changes its number. The weighted sum of the cards
	// stays the same if card 0's weight is subtracted from card 1's.
	merge := func(u, v []*point) { u[0], v[0] = addPoints(u[0], u[1]), addPoints(v[0], v[1]) }
	offset := func(b []*scalar) { b[1] = sub(b[1], b[0]) }
	p := newFixture(3)
	for i, c := range []struct {
		name string
		maliciousProver
	}{
		{"product of other values than the committed", maliciousProver{tamperCards: merge, committed: offset, inMultiExp: offset}},
		{"weights that are no permutation", maliciousProver{tamperCards: merge, committed: offset, inProduct: offset, inMultiExp: offset}},
		{"other weights than the committed", maliciousProver{tamperCards: merge, inMultiExp: offset}},
		{"an unreadable card", maliciousProver{tamperCards: func(u, _ []*point) { u[0] = addPoints(u[0], base) }}},
		{"a card with the next number", maliciousProver{tamperCards: func(_, v []*point) { v[0] = addPoints(v[0], base) }}},
	} {
		t.Run(c.name, func(t *testing.T) {
			c.fixture, c.in = p, p.newShuffledDeck(maliciousDeckSize)
			failed, out := c.requireRejected(t)
			if !slices.Equal(failed, []int{i + 1}) {
				t.Errorf("equations %v fail, expected only %d", failed, i+1)
			}
			if isPermutationFrom(p.decryptDeck(out), 1) {
				t.Error("the tampered deck is still a permutation, so the statement is not false")
			}
		})
	}
}

func TestVerifyRejectsTamperedDecks(t *testing.T) {
	p := newFixture(3)
	for name, tamperCards := range map[string]func(u, v []*point){
		"duplicated card": func(u, v []*point) { u[0], v[0] = u[1], v[1] },
		"duplicated and re-encrypted card": func(u, v []*point) {
			u[0], v[0] = addPoints(u[1], base), addPoints(v[1], p.key.public())
		},
		"replaced card": func(u, v []*point) { u[2], v[2] = base, addPoints(base, p.key.public()) },
		"re-ordered cards": func(u, v []*point) {
			slices.Reverse(u)
			slices.Reverse(v)
		},
		"halves re-ordered":   func(_, v []*point) { v[0], v[1] = v[1], v[0] },
		"sum of numbers kept": func(_, v []*point) { v[0], v[1] = addPoints(v[0], base), subtractPoints(v[1], base) },
		// This one passes if equations 4 and 5 get the same weight.
		"errors that cancel": func(u, v []*point) { u[0], v[0] = addPoints(u[0], base), subtractPoints(v[0], base) },
	} {
		t.Run(name, func(t *testing.T) {
			maliciousProver{fixture: p, in: must.Get(New(maliciousDeckSize)), tamperCards: tamperCards}.requireRejected(t)
			maliciousProver{fixture: p, in: p.newShuffledDeck(maliciousDeckSize), tamperCards: tamperCards}.requireRejected(t)
		})
	}
}

// A prover who could choose a mask after the challenge could prove anything.
func TestVerifyRejectsMaskChosenAfterChallenge(t *testing.T) {
	p := newFixture(3)
	c := maliciousProver{fixture: p, in: p.newShuffledDeck(maliciousDeckSize), tamperCards: func(_, v []*point) { v[0] = addPoints(v[0], base) }}
	c.tamperArgument = func(arg *argument, statement transcript, out *Deck) {
		gap := evaluateEquation(arg.buildEquations(statement, p.key.public(), c.in, out)[4])
		arg.multiExp.v = addPoints(arg.multiExp.v, gap)
	}
	c.requireRejected(t)
}

// The blinds of equations 1 and 2 multiply the same point, so errors in them
// cancel for a prover who can predict the batch weights.
func TestBatchWeightsAreUnpredictable(t *testing.T) {
	p := newFixture(3)
	for name, guess := range map[string]func(statement transcript, arg *argument) transcript{
		"from the statement":    func(s transcript, _ *argument) transcript { return s },
		"from the commitments":  func(s transcript, arg *argument) transcript { return s.extend(arg.encode()[:argumentPointsSize]) },
		"from the honest proof": func(s transcript, arg *argument) transcript { return s.extend(arg.encode()) },
	} {
		t.Run(name, func(t *testing.T) {
			tamperArgument := func(arg *argument, statement transcript, _ *Deck) {
				weight, r := computeBatchWeights(2, guess(statement, arg))[1], &arg.productResponse
				r.d.blind, r.blind = sub(r.d.blind, weight), add(r.blind, one)
			}
			maliciousProver{fixture: p, in: p.newShuffledDeck(maliciousDeckSize), tamperArgument: tamperArgument}.requireRejected(t)
		})
	}
}
