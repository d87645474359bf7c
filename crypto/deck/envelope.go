package deck

import (
	"crypto/aes"
	"crypto/cipher"
	"fmt"
)

// An envelope is data encrypted to several seats: an ephemeral public key, a
// masked content key for each recipient, and the AES-GCM ciphertext.

const gcmTagSize = 16

// ComputeEnvelopeOverhead returns by how many bytes an envelope to recipientCount seats exceeds its plaintext.
func ComputeEnvelopeOverhead(recipientCount int) int { return 32*(1+recipientCount) + gcmTagSize }

// newEnvelopeCipher returns the cipher and nonce for key, which encrypts only one plaintext.
func newEnvelopeCipher(key [32]byte) (cipher.AEAD, []byte) {
	block, _ := aes.NewCipher(key[:]) // the key size is valid
	aead, _ := cipher.NewGCM(block)   // so is the block size
	return aead, make([]byte, aead.NonceSize())
}

// SealEnvelope encrypts plaintext to recipients. It is deterministic, and seed may be used again.
func SealEnvelope(seed Seed, b Binding, recipients []PublicKey, plaintext []byte) ([]byte, error) {
	inputs := newTranscript("envelope key").extend(b[:], plaintext)
	for _, recipient := range recipients {
		inputs = inputs.extend(recipient[:])
	}
	secrets := inputs.secrets(seed[:])
	ephemeral := secrets.scalar()
	contentKey := [32]byte(secrets.bytes(32))
	envelope := baseMul(ephemeral).Bytes()
	statement := newTranscript("envelope").extend(b[:], envelope)
	for index, recipient := range recipients {
		public, err := recipient.decodePoint()
		if err != nil {
			return nil, fmt.Errorf("recipient %d: %w", index, err)
		}
		masked := maskShare(statement, index, new(point).ScalarMult(ephemeral, public), contentKey)
		envelope = append(envelope, masked[:]...)
	}
	aead, nonce := newEnvelopeCipher(contentKey)
	return aead.Seal(envelope, nonce, plaintext, b[:]), nil
}

// OpenEnvelope decrypts an envelope to recipientCount seats, of which sk has an index.
func (sk *SecretKey) OpenEnvelope(b Binding, envelope []byte, index, recipientCount int) ([]byte, error) {
	if index < 0 || index >= recipientCount || len(envelope) < ComputeEnvelopeOverhead(recipientCount) {
		return nil, fmt.Errorf("the envelope has %d bytes for %d recipients, and no key for recipient %d", len(envelope), recipientCount, index)
	}
	ephemeral, err := PublicKey(envelope).decodePoint()
	if err != nil {
		return nil, err
	}
	statement := newTranscript("envelope").extend(b[:], envelope[:32])
	contentKey := maskShare(statement, index, new(point).ScalarMult(sk.x, ephemeral), [32]byte(envelope[32*(1+index):]))
	aead, nonce := newEnvelopeCipher(contentKey)
	return aead.Open(nil, nonce, envelope[32*(1+recipientCount):], b[:])
}
