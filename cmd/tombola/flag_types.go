package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// A uintRangeFlag sets *value to a decimal number from min to max, inclusive.
type uintRangeFlag struct {
	value    *uint64
	min, max uint64
}

func (f uintRangeFlag) String() string { return strconv.FormatUint(*f.value, 10) }
func (f uintRangeFlag) Type() string   { return "N" }

func (f uintRangeFlag) Set(text string) error {
	value, err := strconv.ParseUint(text, 10, 64)
	if err != nil || value < f.min || value > f.max {
		return fmt.Errorf("expected an integer from %d to %d", f.min, f.max)
	}
	*f.value = value
	return nil
}

// A pathFlag rejects an empty path, which an unset shell variable gives, so
// that --admit "$LIST" never admits everyone.
type pathFlag string

func (p *pathFlag) String() string { return string(*p) }
func (p *pathFlag) Type() string   { return "file" }

func (p *pathFlag) Set(path string) error {
	if path == "" {
		return errors.New("the path is empty, expected a file name")
	}
	*p = pathFlag(path)
	return nil
}

// parseFlagFile parses the file at path, the value of the flag flagName. If path
// is empty it returns the zero value.
func parseFlagFile[T any](flagName string, path pathFlag, parse func([]byte) (T, error)) (result T, err error) {
	if path == "" {
		return result, nil
	}
	file, err := os.Open(string(path))
	if err != nil {
		return result, fmt.Errorf("--%s: %w", flagName, err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, identity.MaxFileSize+1))
	if err == nil {
		result, err = parse(data)
	}
	if err != nil {
		return result, fmt.Errorf("--%s %s: %w", flagName, path, err)
	}
	return result, nil
}
