//go:build !cgo

package token

import (
	"errors"
	"testing"
)

func TestReturnsErrNoCgoWithoutCgo(t *testing.T) {
	if _, err := Open(Auto, nil); !errors.Is(err, ErrNoCgo) {
		t.Errorf("Open gave %v", err)
	}
	if _, err := List("pkcs11:token=alice"); !errors.Is(err, ErrNoCgo) {
		t.Errorf("List gave %v", err)
	}
}
