package identity

import "errors"

// Errors of [ParseList], [ParseTrust] and [Trust.Compile] that a front end can
// follow with a hint.
var (
	ErrAuthorityInList = errors.New("expected only cards in the list")
	ErrEmptyList       = errors.New("the list names no card: expected certificates or SHA-256 fingerprints")
	ErrSHA1Fingerprint = errors.New("the fingerprint has 40 hex digits, as in SHA-1: expected the 64 of SHA-256")
	ErrPrivateKey      = errors.New("a private key was found, expected a certificate")
	ErrNotAuthority    = errors.New("not a CA's")
	ErrTrustTooLarge   = errors.New("the certificates and revocation lists are too large")
)
