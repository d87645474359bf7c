package receipt

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
)

// Limits of a receipt.
const (
	MaxBytes   = 64 << 20
	MaxRounds  = 1000
	MaxReveals = 1000 // in one round, and as many refusals
)

// ErrUnsupported means that a receipt has a version other than [Version].
var ErrUnsupported = errors.New("unsupported receipt version")

// Parse decodes a receipt, which may start with a UTF-8 byte order mark. A round
// that cannot be decoded is not an error: [CheckRound] reports it as [Malformed].
func Parse(file []byte) (*Receipt, error) {
	if len(file) > MaxBytes {
		return nil, fmt.Errorf("the receipt exceeds the limit of %d MiB", MaxBytes>>20)
	}
	// The members stay encoded until the version is known, since a later one may give them other types.
	var encoded struct {
		Version   *int           `json:"tombola_receipt"`
		TableName jsontext.Value `json:"table"`
		Guest     jsontext.Value `json:"guest"`
		Rounds    jsontext.Value `json:"rounds"`
	}
	if err := json.Unmarshal(bytes.TrimPrefix(file, []byte("\ufeff")), &encoded); err != nil {
		return nil, fmt.Errorf("the file is not a receipt: %w", describeJSONError(err))
	}
	if encoded.Version == nil {
		return nil, errors.New("the file is not a receipt: the object has no tombola_receipt member")
	}
	if *encoded.Version != Version {
		return nil, fmt.Errorf("%w %d, expected %d", ErrUnsupported, *encoded.Version, Version)
	}
	r := &Receipt{Version: Version}
	if err := cmp.Or(decodeMember("table", encoded.TableName, &r.TableName), decodeMember("guest", encoded.Guest, &r.Guest)); err != nil {
		return nil, err
	}
	var err error
	if r.Rounds, err = parseRounds(encoded.Rounds); err != nil {
		return nil, err
	}
	return r, nil
}

func parseRounds(list jsontext.Value) (rounds []Round, err error) {
	if len(list) == 0 || list.Kind() == 'n' {
		return nil, nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(list))
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return nil, fmt.Errorf("rounds is %.24q, expected a list", list)
	}
	for decoder.PeekKind() != ']' {
		if len(rounds) == MaxRounds {
			return nil, fmt.Errorf("the receipt exceeds the limit of %d rounds", MaxRounds)
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		rounds = append(rounds, parseRound(value))
	}
	return rounds, nil
}

// parseRound decodes each member by itself, so that a malformed record does not hide the phone's refusals.
func parseRound(value jsontext.Value) (r Round) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(value, &members); err != nil || members == nil {
		return Round{decodeErr: fmt.Errorf("the round is %.24q, expected an object", value)}
	}
	r.decodeErr = cmp.Or(
		decodeMember("series", members["series"], &r.SeriesID),
		decodeMember("round", members["round"], &r.Number),
		decodeMember("record", members["record"], &r.Record),
		decodeMember("attestation", members["attestation"], &r.Attestation),
		decodeMember("seen", members["seen"], &r.Seen),
		decodeMember("reveals", members["reveals"], &r.Reveals),
		decodeMember("refusals", members["refusals"], &r.Refusals),
	)
	if record := members["record"]; len(record) == 0 || record.Kind() == 'n' {
		r.decodeErr = nil // NoRecord precedes Malformed
	}
	return r
}

// decodeMember sets target to the value of the member name, unless that is absent or invalid.
func decodeMember[T any](name string, value jsontext.Value, target *T) error {
	if len(value) == 0 {
		return nil
	}
	if err := checkLimits(jsontext.NewDecoder(bytes.NewBuffer(value)), name); err != nil {
		return err
	}
	var decoded T
	if err := json.Unmarshal(value, &decoded); err != nil {
		return fmt.Errorf("invalid %s: %w", name, describeJSONError(err))
	}
	*target = decoded
	return nil
}

// describeJSONError returns err without Go type names, and with a bounded length.
func describeJSONError(err error) error {
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		cause := cmp.Or(semantic.Err, fmt.Errorf("unexpected JSON %v", semantic.JSONKind))
		return fmt.Errorf("%.120s at %.80q", cause.Error(), semantic.JSONPointer)
	}
	if syntactic, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON at byte %d: %.120s", syntactic.ByteOffset, syntactic.Err.Error())
	}
	return err
}
