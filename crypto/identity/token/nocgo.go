//go:build !cgo

package token

func findKeys(string) ([]key, error) { return nil, ErrNoCgo }

func signStatement(key, Prompter, []byte) ([]byte, error) { return nil, ErrNoCgo }
