package deck

import (
	"fmt"
)

// A transfer is a key share encrypted to other seats: an ephemeral public key,
// and the masked share for each recipient. It has no public proof. A recipient
// checks the share against the [Key].

// ComputeTransferSize returns the size in bytes of a transfer to recipientCount seats.
func ComputeTransferSize(recipientCount int) int { return 32 * (1 + recipientCount) }

func newTransferStatement(b Binding, seat int, ephemeral []byte) transcript {
	return newTranscript("transfer").extend(b[:], encodeInt(seat), ephemeral)
}

// Transfer encrypts the share to recipients, who can then decrypt cards in its place.
func (s *KeyShare) Transfer(seed Seed, b Binding, recipients []PublicKey) ([]byte, error) {
	ephemeral := newTranscript("transfer key").extend(b[:]).secrets(seed[:]).scalar()
	transfer := baseMul(ephemeral).Bytes()
	statement := newTransferStatement(b, s.seat, transfer)
	for index, recipient := range recipients {
		public, err := recipient.decodePoint()
		if err != nil {
			return nil, fmt.Errorf("recipient %d: %w", index, err)
		}
		masked := maskShare(statement, index, new(point).ScalarMult(ephemeral, public), s.Bytes())
		transfer = append(transfer, masked[:]...)
	}
	return transfer, nil
}

// ReceiveTransfer decrypts the share of seat from a transfer in which sk is the
// recipient with an index. It returns an error unless that is seat's share of k.
func (k *Key) ReceiveTransfer(b Binding, seat int, transfer []byte, sk *SecretKey, index int) (*KeyShare, error) {
	if err := checkSeat(seat, len(k.verificationKeys)); err != nil {
		return nil, err
	}
	if index < 0 || index >= len(transfer)/wordSize-1 {
		return nil, fmt.Errorf("the transfer has %d bytes, and none for recipient %d", len(transfer), index)
	}
	ephemeral, err := PublicKey(transfer).decodePoint()
	if err != nil {
		return nil, err
	}
	masked := [32]byte(transfer[ComputeTransferSize(index):])
	encoded := maskShare(newTransferStatement(b, seat, transfer[:32]), index, new(point).ScalarMult(sk.x, ephemeral), masked)
	return k.ParseShare(seat, encoded[:])
}
