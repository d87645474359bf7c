package deck

import (
	"bytes"
	"testing"
)

func TestEnvelopeOpensOnlyForItsRecipients(t *testing.T) {
	keys := []*SecretKey{NewSecretKey(Seed{1}), NewSecretKey(Seed{2})}
	plaintext, binding := []byte("a guest list"), Binding{7}
	envelope, err := SealEnvelope(Seed{9}, binding, []PublicKey{keys[0].Public(), keys[1].Public()}, plaintext)
	if err != nil || len(envelope) != len(plaintext)+ComputeEnvelopeOverhead(2) || bytes.Contains(envelope, plaintext) {
		t.Fatalf("got envelope %x and error %v", envelope, err)
	}
	for index, key := range keys {
		if opened, err := key.OpenEnvelope(binding, envelope, index, 2); err != nil || !bytes.Equal(opened, plaintext) {
			t.Errorf("recipient %d got %q and error %v, expected %q", index, opened, err, plaintext)
		}
	}
	tampered := bytes.Clone(envelope)
	tampered[len(tampered)-1] ^= 1
	for name, c := range map[string]struct {
		key      *SecretKey
		binding  Binding
		envelope []byte
		index    int
	}{
		"other key":         {NewSecretKey(Seed{3}), binding, envelope, 0},
		"other binding":     {keys[0], Binding{8}, envelope, 0},
		"other index":       {keys[0], binding, envelope, 1},
		"index too high":    {keys[0], binding, envelope, 2},
		"truncated":         {keys[0], binding, envelope[:40], 0},
		"tampered":          {keys[0], binding, tampered, 0},
		"invalid ephemeral": {keys[0], binding, bytes.Repeat([]byte{0xff}, len(envelope)), 0},
	} {
		if opened, err := c.key.OpenEnvelope(c.binding, c.envelope, c.index, 2); err == nil {
			t.Errorf("%s: got %q, expected an error", name, opened)
		}
	}
}
