// Package gametest runs forged-message tests: each case changes one property of a
// valid input, and expects a specific validation error. Package guardtest
// checks that the cases cover every guard.
package gametest

import (
	"slices"
	"strings"
	"testing"
)

// AcceptedMessage is how a test reports that a forged input passed validation.
const AcceptedMessage = "the forged input was accepted"

// A Validator is a test fixture that holds one input.
type Validator interface {
	// Validate returns the reason for which the input is rejected, or nil.
	Validate() error
}

// A Case edits the input of a fixture. It is an alias so that go vet allows
// unkeyed literals.
type Case[F Validator] = struct {
	Name          string
	ExpectedError string // a substring; empty if the edited input is valid too
	Edit          func(F)
}

// Run checks that a new fixture's input is valid, and then runs each case on a
// new fixture.
func Run[F Validator](t *testing.T, newFixture func(*testing.T) F, cases []Case[F]) {
	t.Helper()
	for _, c := range append([]Case[F]{{Name: "control", Edit: func(F) {}}}, cases...) {
		t.Run(c.Name, func(t *testing.T) {
			fixture := newFixture(t)
			c.Edit(fixture)
			switch err := fixture.Validate(); {
			case err == nil && c.ExpectedError != "":
				t.Errorf("%s, expected error %q", AcceptedMessage, c.ExpectedError)
			case err != nil && (c.ExpectedError == "" || !strings.Contains(err.Error(), c.ExpectedError)):
				t.Errorf("got error %q, expected %q", err, c.ExpectedError)
			}
		})
	}
}

// PadEncoding returns a non-canonical CBOR encoding of the same value, whose
// first header must have an argument below 24. Only the canonical form check
// can reject it, so no later guard hides a missing one.
func PadEncoding(encoded []byte) []byte {
	const argumentMask, oneByteArgument = 0x1f, 24
	return slices.Concat([]byte{encoded[0]&^argumentMask | oneByteArgument, encoded[0] & argumentMask}, encoded[1:])
}
