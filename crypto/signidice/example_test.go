package signidice_test

import (
	"crypto/sha256"
	"fmt"
	"log"

	"github.com/tombola-p2p/tombola/crypto/signidice"
)

// The house publishes a key, the player fixes a bet, and the house's signature
// of that bet determines the roll.
func Example() {
	// A real secret is random, and a real context is a hash of the table.
	secret, context := [32]byte{7}, [32]byte{1}
	houseKey := signidice.NewKey(secret)
	proof := houseKey.Prove(context)

	// The player verifies the key once, before any bet.
	publicKey, err := proof.Verify(context)
	if err != nil {
		log.Fatal(err)
	}

	// A real digest includes a nonce that the house cannot predict.
	digest := signidice.Digest(sha256.Sum256([]byte("bet 1: 10 chips on six")))
	signature := houseKey.Sign(digest)

	seed, err := publicKey.Verify(digest, signature)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("rolled", signidice.New(seed).Next(1, 7))
	// Output: rolled 5
}
