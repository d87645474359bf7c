package wire

import (
	"crypto/ed25519"

	"github.com/tombola-p2p/tombola/crypto/deck"
)

// A Secret is a seat's only private state at a table. Its keys, tickets and
// shuffles are derived from it, so a restarted seat derives the same ones.
type Secret [32]byte

// DeriveKey returns secret bytes that are independent for each domain and context.
func (s Secret) DeriveKey(domain string, context Hash) [32]byte {
	return HashWithDomain("secret/"+domain, s[:], context[:])
}

// ID returns the seat's public signing key.
func (s Secret) ID() SeatID { return SeatID(s.SigningKey().Public().(ed25519.PublicKey)) }

// ShareKey returns the key to which other seats encrypt this seat's key shares.
func (s Secret) ShareKey() *deck.SecretKey {
	return deck.NewSecretKey(s.DeriveKey("share key", Hash{}))
}

// Sign signs content without any check. A player signs through its outbox
// instead, which never fills a slot twice.
func (s Secret) Sign(scope Hash, content UnsignedMessage) *Message {
	return Sign(s.SigningKey(), scope, content)
}

// SigningKey returns the seat's private signing key.
func (s Secret) SigningKey() ed25519.PrivateKey {
	seed := s.DeriveKey("signing key", Hash{})
	return ed25519.NewKeyFromSeed(seed[:])
}
