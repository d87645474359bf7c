// Package wire defines what Tombola signs and sends: messages, charters, names,
// hashes and their canonical CBOR encoding. It has no state.
package wire

import (
	"bytes"
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"github.com/tombola-p2p/tombola/crypto/must"
)

var (
	encoder = newEncoder()
	decoder = must.Get(cbor.DecOptions{MaxNestedLevels: 8, MaxArrayElements: 8192, MaxMapPairs: 32}.DecMode())
)

func newEncoder() cbor.EncMode {
	options := cbor.CoreDetEncOptions()
	options.NilContainers = cbor.NilContainerAsEmpty
	return must.Get(options.EncMode())
}

// Encode returns body as deterministic CBOR.
func Encode[T any](body T) []byte { return must.Get(encoder.Marshal(body)) }

// Decode parses the output of [Encode]. It rejects every other encoding of the
// same value, so that equal values have equal bytes.
func Decode[T any](data []byte) (T, error) {
	var body T
	if err := decoder.Unmarshal(data, &body); err != nil {
		return body, fmt.Errorf("cannot decode the body: %w", err)
	}
	if !bytes.Equal(Encode(body), data) {
		return body, fmt.Errorf("the body of %d bytes is not in canonical form", len(data))
	}
	return body, nil
}
