package receipt

import (
	"crypto/ed25519"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
)

// An Attestation is a seat's signature of a draw record and of one guest's tickets.
type Attestation struct {
	SeatID    game.Hash       `json:"seat"` // a [game.SeatID]
	Guest     string          `json:"guest"`
	Tickets   []ticket.Ticket `json:"tickets"`
	Signature []byte          `json:"signature"`
}

// HashRecord returns the hash of record that an attestation signs. record must
// have an opening for each dealer.
func HashRecord(record *bingo.DrawRecord) game.Hash {
	return hashRecord(record, record.Statement.ComputeDigest(), computeCommitments(record))
}

func hashRecord(record *bingo.DrawRecord, digest game.Hash, commitments []game.Hash) game.Hash {
	var secretKey []byte
	if record.SecretKey != nil {
		secretKey = record.SecretKey[:]
	}
	parts := [][]byte{digest[:], []byte(record.Digits), secretKey, wire.Encode(record.Balls), wire.Encode(record.Wins)}
	for index, opening := range record.Openings {
		parts = append(parts, commitments[index][:], opening.ConcatNonces())
	}
	return wire.HashWithDomain(bingo.DomainPrefix+"record", parts...)
}

// computeCommitments returns the commitment that each of record's openings opens.
func computeCommitments(record *bingo.DrawRecord) (commitments []game.Hash) {
	for index, opening := range record.Openings {
		commitments = append(commitments, opening.ComputeCommitment(record.Statement.BeginID, record.Statement.Dealers[index].ID))
	}
	return commitments
}

// Attest signs that guest holds tickets in the record whose [HashRecord] is recordHash.
func Attest(signingKey ed25519.PrivateKey, recordHash game.Hash, guest string, tickets []ticket.Ticket) *Attestation {
	a := &Attestation{SeatID: game.Hash(signingKey.Public().(ed25519.PublicKey)), Guest: guest, Tickets: tickets}
	a.Signature = ed25519.Sign(signingKey, a.computeSignedHash(recordHash))
	return a
}

func (a *Attestation) verifySignature(recordHash game.Hash) bool {
	return ed25519.Verify(a.SeatID[:], a.computeSignedHash(recordHash), a.Signature)
}

func (a *Attestation) computeSignedHash(recordHash game.Hash) []byte {
	hash := wire.HashWithDomain(bingo.DomainPrefix+"receipt", recordHash[:], []byte(a.Guest), wire.Encode(a.Tickets))
	return hash[:]
}
