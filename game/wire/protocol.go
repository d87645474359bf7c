package wire

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/fxamacker/cbor/v2"
)

// A ProtocolVersion is the version of the rules under which a table is validated.
type ProtocolVersion int

// The protocol versions. Tables of Protocol1 are validated but never played.
const (
	Protocol1       ProtocolVersion = 1
	Protocol2       ProtocolVersion = 2
	CurrentProtocol                 = Protocol2
)

// protocolSeparator joins the game and the version in a charter's game field.
// A protocol 1 node quotes an unknown game in its error, so its user sees the
// version; a new CBOR key would be reported to that user as a malformed body.
const protocolSeparator = ", protocol "

// An UnsupportedError describes input that is valid only for another release.
type UnsupportedError struct{ error }

// Unsupportedf returns an [UnsupportedError] with a formatted message.
func Unsupportedf(format string, args ...any) error {
	return &UnsupportedError{fmt.Errorf(format, args...)}
}

// IsUnsupported reports whether err wraps an [UnsupportedError].
func IsUnsupported(err error) bool {
	_, found := errors.AsType[*UnsupportedError](err)
	return found
}

// EncodeCharter returns the body of a Charter message.
func EncodeCharter(c Charter) []byte {
	if c.Protocol != Protocol1 {
		c.Game += protocolSeparator + strconv.Itoa(int(c.Protocol))
	}
	return Encode(c)
}

// decodeCharter reads the version first, because a later protocol may have
// fields that [Decode] would reject.
func decodeCharter(body []byte) (Charter, error) {
	var header struct {
		Game string `cbor:"2,keyasint"`
	}
	if err := cbor.Unmarshal(body, &header); err != nil {
		return Charter{}, fmt.Errorf("invalid charter body: %w", err)
	}
	gameName, version, hasVersion := strings.CutLast(header.Game, protocolSeparator)
	protocol := Protocol1
	if hasVersion {
		if version != strconv.Itoa(int(Protocol2)) {
			return Charter{}, Unsupportedf("the table uses protocol %.8q, and this tombola supports protocols up to %d; upgrade tombola", version, CurrentProtocol)
		}
		protocol = Protocol2
	}
	c, err := Decode[Charter](body)
	c.Game, c.Protocol = gameName, protocol
	return c, err
}
