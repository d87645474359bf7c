package witness

import (
	"fmt"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// A CertificateVerifier verifies one round's certificates without a table. They
// consist of messages as [wire.ParseMessage] returns them.
type CertificateVerifier struct {
	Scope     game.Hash // the roster's id
	Round     uint32
	Witnesses []game.SeatID
}

// computeMajority returns how many receipts make a certificate.
func computeMajority(witnessCount int) int { return witnessCount/2 + 1 }

// VerifyLate returns an error unless receipts prove that turn t, which follows
// the message previousID, timed out.
func (v CertificateVerifier) VerifyLate(t Turn, previousID game.Hash, receipts []*game.Message) error {
	return v.verifyCertificate(attestLate, t, previousID, receipts)
}

// VerifySeen returns an error unless receipts prove that the message id took
// turn t in time.
func (v CertificateVerifier) VerifySeen(t Turn, id game.Hash, receipts []*game.Message) error {
	return v.verifyCertificate(attestSeen, t, id, receipts)
}

func (v CertificateVerifier) verifyCertificate(kind attestationKind, t Turn, ref game.Hash, receipts []*game.Message) error {
	signed := map[game.SeatID]bool{}
	for index, m := range receipts {
		switch {
		case m == nil:
			return fmt.Errorf("receipt %d of the certificate is missing", index)
		case m.Scope != v.Scope:
			return fmt.Errorf("receipt %d of the certificate has scope %.8s, expected %.8s", index, m.Scope, v.Scope)
		case !slices.Contains(v.Witnesses, m.Author):
			return fmt.Errorf("receipt %d of the certificate is from key %.4x, which is not a witness's", index, m.Author)
		case signed[m.Author]:
			return fmt.Errorf("receipt %d of the certificate counts a witness twice: key %.4x", index, m.Author)
		}
		if err := kind.checkMessage(m, v.Round, t, ref); err != nil {
			return fmt.Errorf("receipt %d of the certificate is invalid: %w", index, err)
		}
		signed[m.Author] = true
	}
	if requiredCount := computeMajority(len(v.Witnesses)); len(signed) < requiredCount {
		return fmt.Errorf("the certificate has %d receipts, expected at least %d", len(signed), requiredCount)
	}
	return nil
}
