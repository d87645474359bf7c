package dealing

import (
	"slices"

	"github.com/fxamacker/cbor/v2"
)

// Opaque is one game-defined CBOR value inside a message body. The game writes
// it with [wire.Encode], and reads and validates it with [wire.Decode].
type Opaque []byte

// opaqueChecker rejects the input that a deterministic encoder cannot write back.
var opaqueChecker, _ = cbor.DecOptions{IndefLength: cbor.IndefLengthForbidden, TagsMd: cbor.TagsForbidden}.DecMode() // the options are valid

// MarshalCBOR implements [cbor.Marshaler]. An empty Opaque is encoded as null.
func (o Opaque) MarshalCBOR() ([]byte, error) { return cbor.RawMessage(o).MarshalCBOR() }

// UnmarshalCBOR implements [cbor.Unmarshaler].
func (o *Opaque) UnmarshalCBOR(data []byte) error {
	*o = slices.Clone(data)
	return opaqueChecker.Wellformed(data)
}
