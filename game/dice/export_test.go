package dice

import (
	"sync"

	"github.com/tombola-p2p/tombola/crypto/signidice"
	"github.com/tombola-p2p/tombola/game"
)

// Generating keys and verifying their proofs would take most of the simulator's
// time, so each is done once.
var (
	keyCache, proofCache sync.Map
	cachedKeyOperations  = keyOperations{generateKeyOnce, verifyProofOnce}
)

// OpenWithKeyCache is [Open] with cached key operations.
func OpenWithKeyCache(t *game.TableView) (game.Rules, error) { return newGame(t, cachedKeyOperations) }

// DeriveCachedHouseKey is [DeriveHouseKey] with a cache.
func DeriveCachedHouseKey(seat game.Secret, tableID game.Hash) *signidice.PrivateKey {
	return cachedKeyOperations.deriveHouseKey(seat, tableID)
}

func generateKeyOnce(seed [32]byte) *signidice.PrivateKey {
	generate, _ := keyCache.LoadOrStore(seed, sync.OnceValue(func() *signidice.PrivateKey { return signidice.NewKey(seed) }))
	return generate.(func() *signidice.PrivateKey)()
}

func verifyProofOnce(proof *signidice.Proof, tableID [32]byte) (*signidice.PublicKey, error) {
	type statement struct {
		proof   signidice.Proof
		tableID [32]byte
	}
	verify, _ := proofCache.LoadOrStore(statement{*proof, tableID}, sync.OnceValues(func() (*signidice.PublicKey, error) { return proof.Verify(tableID) }))
	return verify.(func() (*signidice.PublicKey, error))()
}
