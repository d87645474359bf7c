package deck_test

import (
	"crypto/rand"
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/crypto/deck"
	"github.com/tombola-p2p/tombola/crypto/must"
)

func newSeed() (seed deck.Seed) {
	rand.Read(seed[:])
	return seed
}

// Three seats generate a joint key and shuffle five cards. Two of them, a
// majority, then open every card.
func Example() {
	const seatCount, cardCount = 3, 5
	// A real binding is a hash of the table, the deal and the author.
	bindings := []deck.Binding{{0}, {1}, {2}}

	var secretKeys []*deck.SecretKey
	var publicKeys []deck.PublicKey
	for seat := range seatCount {
		secretKeys = append(secretKeys, deck.NewSecretKey(newSeed()))
		publicKeys = append(publicKeys, secretKeys[seat].Public())
	}

	// Each seat deals, and the others verify its dealing.
	var dealings []*deck.CheckedDealing
	for _, binding := range bindings {
		dealing := must.Get(deck.Deal(newSeed(), binding, publicKeys))
		dealings = append(dealings, must.Get(deck.CheckDealing(binding, publicKeys, dealing)))
	}
	key := deck.JointKey(dealings)

	// Each seat shuffles, and the others verify its proof.
	cards := must.Get(deck.New(cardCount))
	for _, binding := range bindings {
		shuffled, _ := deck.Shuffle(newSeed(), binding, key, cards)
		cards = must.Get(deck.Verify(binding, key, cards, shuffled))
	}

	// A majority publishes partial decryptions, and the others verify them.
	allCards := deck.Range{First: 0, Count: cardCount}
	var partials []*deck.Partial
	for seat := range key.Threshold() {
		var shares []*deck.KeyShare
		for _, dealing := range dealings {
			shares = append(shares, must.Get(dealing.Receive(secretKeys[seat], seat)))
		}
		decryption, _ := deck.SumShares(shares).Decrypt(bindings[seat], cards, allCards)
		partials = append(partials, must.Get(key.VerifyDecryption(bindings[seat], seat, cards, allCards, decryption)))
	}

	var numbers []int
	for position := range cardCount {
		numbers = append(numbers, must.Get(key.Open(cards, position, partials)))
	}
	slices.Sort(numbers) // the order differs in each run
	fmt.Println(len(partials), "seats opened", numbers)
	// Output: 2 seats opened [1 2 3 4 5]
}
