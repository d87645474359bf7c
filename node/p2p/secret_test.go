package p2p

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"testing"
)

func TestWordListIsSortedAndDistinct(t *testing.T) {
	if len(wordList) != 256 || !slices.IsSorted(wordList) || len(slices.Compact(slices.Clone(wordList))) != 256 {
		t.Error("expected wordList to hold 256 distinct, sorted words")
	}
}

func TestParseSecretIgnoresCaseAndSeparators(t *testing.T) {
	s := NewSecret()
	for _, separator := range []string{"-", " ", ", ", "\u2013", " - \n"} {
		input := " " + strings.ToUpper(strings.ReplaceAll(string(s), "-", separator)) + "\r\n"
		if actual, err := ParseSecret(input); actual != s {
			t.Errorf("ParseSecret(%q) = %q, %v; expected %q", input, actual, err, s)
		}
	}
}

func TestParseSecretAcceptsPassphrase(t *testing.T) {
	if actual, err := ParseSecret(" Friday at 8, in the HALL\n"); actual != "friday-at-8-in-the-hall" {
		t.Errorf("ParseSecret = %q, %v; expected the normalized passphrase", actual, err)
	}
}

func TestParseSecretRejectsTypos(t *testing.T) {
	validWords := strings.Split(string(encodeWords(setChecksum([8]byte{1, 2, 3, 4, 5, 6, 7, 8}))), "-")
	replaceWord := func(i int, word string) string {
		return strings.Join(slices.Replace(slices.Clone(validWords), i, i+1, word), " ")
	}
	for input, expected := range map[string]string{"": "12 letters", "hunter2": "12 letters", replaceWord(0, ""): "has 7", replaceWord(2, "albun"): "word 3"} {
		if _, err := ParseSecret(input); err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), validWords[1]) {
			t.Errorf("%q: error %v, expected %q", input, err, expected)
		}
	}
	acceptedCount := 0
	for _, word := range wordList {
		if _, err := ParseSecret(replaceWord(4, word)); err == nil {
			acceptedCount++
		}
	}
	if acceptedCount > 32 { // one in sixteen is expected
		t.Errorf("%d of 256 words pass the checksum at one index, limit is 32", acceptedCount)
	}
}

func TestSecretHasSixtyRandomBits(t *testing.T) {
	var ones, zeros [secretWordCount]byte
	for range 200 {
		for i, word := range strings.Split(string(NewSecret()), "-") {
			b := byte(slices.Index(wordList, word))
			ones[i], zeros[i] = ones[i]|b, zeros[i]|^b
		}
	}
	if all := bytes.Repeat([]byte{0xff}, secretWordCount); !bytes.Equal(ones[:], all) || !bytes.Equal(zeros[:], all) {
		t.Errorf("some bits never change: %x %x", ones, zeros)
	}
}

func TestServiceNameIsDerivedFromSecret(t *testing.T) {
	t.Parallel()
	s := NewSecret()
	var services []string
	for _, secret := range []Secret{s, Secret(strings.ToUpper(string(s))), NewSecret(), ""} {
		services = append(services, startNode(t, Config{Secret: secret}).ServiceName())
	}
	if services[0] != services[1] || len(slices.Compact(services)) != 3 {
		t.Errorf("services = %v", services)
	}
}

func TestSecretIsRedactedInLogs(t *testing.T) {
	var log strings.Builder
	s := NewSecret()
	slog.New(slog.NewTextHandler(&log, nil)).Info("starting", "secret", s)
	if strings.Contains(log.String(), string(s)) {
		t.Error(log.String())
	}
}

func FuzzParseSecret(f *testing.F) {
	f.Add(string(encodeWords(setChecksum([8]byte{}))))
	f.Add("ACORN \xff zipper")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := ParseSecret(text)
		if reparsed, _ := ParseSecret(string(s)); err == nil && reparsed != s {
			t.Errorf("%q parses to %q, which parses to %q", text, s, reparsed)
		}
	})
}
