package p2p

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/libp2p/go-libp2p/core/pnet"
	"golang.org/x/crypto/argon2"
)

// Secret is the shared secret of a private network. A generated one is eight
// words, one for each byte: 60 random bits and a 4-bit checksum.
type Secret string

const (
	secretWordCount     = 8
	minPassphraseLength = 12 // letters and digits in a user-chosen passphrase
)

// NewSecret returns a random secret.
func NewSecret() Secret {
	var b [secretWordCount]byte
	rand.Read(b[:])
	return encodeWords(setChecksum(b))
}

// ParseSecret normalizes text, ignoring case and treating anything but letters
// and digits as a separator. If more than half of secretWordCount words are in
// the word list, text must be a generated secret with a valid checksum. Any
// other text is a passphrase, for nodes that must know the secret before the
// table is opened. Errors never include text, because they may be logged.
func ParseSecret(text string) (Secret, error) {
	inputWords := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	knownWordCount := 0
	for _, word := range inputWords {
		if _, found := slices.BinarySearch(wordList, word); found {
			knownWordCount++
		}
	}
	if knownWordCount <= secretWordCount/2 {
		if utf8.RuneCountInString(strings.Join(inputWords, "")) < minPassphraseLength {
			return "", fmt.Errorf("a secret is the %d words that the opener was shown, or a phrase of %d letters and digits or more", secretWordCount, minPassphraseLength)
		}
		return Secret(strings.Join(inputWords, "-")), nil
	}
	if len(inputWords) != secretWordCount {
		return "", fmt.Errorf("a secret is %d words, and this has %d: use the one that the table's opener was shown", secretWordCount, len(inputWords))
	}
	var b [secretWordCount]byte
	for i, word := range inputWords {
		n, found := slices.BinarySearch(wordList, word)
		if !found {
			return "", fmt.Errorf("word %d of the secret is not in the word list: check its spelling", i+1)
		}
		b[i] = byte(n)
	}
	if setChecksum(b) != b {
		return "", errors.New("the secret's checksum does not match: one word is wrong, or two are swapped")
	}
	return encodeWords(b), nil
}

// LogValue redacts the secret in logs.
func (Secret) LogValue() slog.Value { return slog.StringValue("(secret)") }

// setChecksum returns b with its last four bits set from a hash of the others.
func setChecksum(b [secretWordCount]byte) [secretWordCount]byte {
	b[secretWordCount-1] &= 0xf0
	b[secretWordCount-1] |= sha256.Sum256(b[:])[0] & 0x0f
	return b
}

func encodeWords(b [secretWordCount]byte) Secret {
	encoded := make([]string, len(b))
	for i, n := range b {
		encoded[i] = wordList[n]
	}
	return Secret(strings.Join(encoded, "-"))
}

// networkKey is the key derived from a Secret. It is nil for the public network.
type networkKey []byte

// deriveNetworkKey runs Argon2id on s, to make each brute-force guess
// expensive. The salt is fixed, because two nodes share nothing but the secret.
func (s Secret) deriveNetworkKey() (networkKey, error) {
	if s == "" {
		return nil, nil
	}
	s, err := ParseSecret(string(s))
	if err != nil {
		return nil, err
	}
	const iterationCount, memoryKiB = 4, 16 << 10
	defer debug.FreeOSMemory() // otherwise an idle node retains the 16 MiB
	return argon2.IDKey([]byte(s), []byte("tombola/1/private"), iterationCount, memoryKiB, 1, 32), nil
}

func (k networkKey) deriveSubkey(label string) []byte {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(label))
	return mac.Sum(nil)
}

func (k networkKey) derivePSK() pnet.PSK {
	if k == nil {
		return nil
	}
	return k.deriveSubkey("psk")
}

// deriveServiceName returns the mDNS service name, which RFC 6335 limits to 15 characters.
func (k networkKey) deriveServiceName() string {
	if k == nil {
		return "_tombola._udp"
	}
	return "_t" + hex.EncodeToString(k.deriveSubkey("mdns")[:7]) + "._udp"
}
