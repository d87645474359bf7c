package catalog

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// OptionValue lists the types of an [Option].
type OptionValue interface {
	string | bool | int | uint64 | time.Duration
}

// An Option is a value, and whether the user chose it. The defaults of some
// options depend on which others are set.
//
// In JSON it is its value, and a duration is a string such as "6s". A number or
// a boolean may also be a string, as a form gives it.
type Option[T OptionValue] struct {
	Value T
	IsSet bool
}

// Set sets the option to value.
func (o *Option[T]) Set(value T) { *o = Option[T]{value, true} }

// valueOr returns the option's value if it is set, and otherwise fallback.
func (o Option[T]) valueOr(fallback T) T {
	if o.IsSet {
		return o.Value
	}
	return fallback
}

// IsZero makes omitzero omit an option that is not set.
func (o Option[T]) IsZero() bool { return !o.IsSet }

// MarshalJSON implements [json.Marshaler].
func (o Option[T]) MarshalJSON() ([]byte, error) {
	if duration, ok := any(o.Value).(time.Duration); ok {
		return json.Marshal(duration.String())
	}
	return json.Marshal(o.Value)
}

// UnmarshalJSON implements [json.Unmarshaler]. null leaves the option unchanged.
func (o *Option[T]) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	text = strings.TrimSpace(text)
	var value T
	var err error
	expected := "an integer"
	switch target := any(&value).(type) {
	case *string:
		*target = text
	case *time.Duration:
		expected = "a duration such as 30s"
		*target, err = time.ParseDuration(text)
	case *bool:
		expected = "true or false"
		err = json.Unmarshal([]byte(text), target)
	default:
		err = json.Unmarshal([]byte(text), target)
	}
	if err != nil {
		return fmt.Errorf("invalid value %.32q, expected %s", text, expected)
	}
	o.Set(value)
	return nil
}

// An OptionError says why an option's value is invalid. Its text begins with the
// option's name.
type OptionError struct {
	Option string // the JSON name of a field of [TableOptions], which is also the flag's
	Err    error  // continues a sentence whose subject is the option
}

func (e *OptionError) Error() string { return e.Option + " " + e.Err.Error() }

func (e *OptionError) Unwrap() error { return e.Err }

func newOptionError(option, format string, args ...any) error {
	return &OptionError{option, fmt.Errorf(format, args...)}
}
