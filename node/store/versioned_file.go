package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A VersionedFile is a small checksummed file in a home. It holds one T and is
// replaced atomically.
type VersionedFile[T any] struct {
	Home    Home
	Name    string // slash-separated path relative to the home
	Version int
}

type envelope struct {
	Version  int       `cbor:"1,keyasint"`
	Body     []byte    `cbor:"2,keyasint"`
	Checksum game.Hash `cbor:"3,keyasint"`
}

// Path returns the file's path.
func (n VersionedFile[T]) Path() string { return filepath.Join(n.Home.dir, filepath.FromSlash(n.Name)) }

// Read returns the stored value, or the zero T if the file does not exist.
func (n VersionedFile[T]) Read() (value T, err error) {
	data, err := os.ReadFile(n.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return value, nil
	}
	if err != nil {
		return value, err
	}
	e, err := wire.Decode[envelope](data)
	if err == nil && e.Version == n.Version && e.Checksum == wire.HashWithDomain("note", e.Body) {
		value, err = wire.Decode[T](e.Body)
		if err == nil {
			return value, nil
		}
	}
	return value, fmt.Errorf("%s is damaged, or from a newer tombola; restore it from a copy, or delete it to continue without its contents", n.Path())
}

// Write stores value and syncs it to disk.
func (n VersionedFile[T]) Write(value T) error {
	if err := os.MkdirAll(filepath.Dir(n.Path()), 0o700); err != nil {
		return err
	}
	body := wire.Encode(value)
	return WriteFile(n.Path(), newBytesWriter(wire.Encode(envelope{n.Version, body, wire.HashWithDomain("note", body)})))
}
