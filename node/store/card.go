package store

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tombola-p2p/tombola/crypto/identity"
)

// CardPath returns the path of the software card.
func (h Home) CardPath() string { return filepath.Join(h.dir, "card.pem") }

// LoadOrCreateCard reads the software card. If there is none, it stores a new
// one for holder. It never replaces a file, and processes that race to create
// the card all get the same one.
func (h Home) LoadOrCreateCard(holder string) (*identity.Software, error) {
	path := h.CardPath()
	data, err := readCardFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err := h.createCard(holder); err != nil {
			return nil, fmt.Errorf("cannot create the card %s: %w", path, err)
		}
		data, err = readCardFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the card: %w", err)
	}
	card, err := identity.ParseSoftware(data)
	if err != nil {
		return nil, fmt.Errorf("cannot use the card %s: %w; restore the file from a backup, or move it away to get a new identity", path, err)
	}
	return card, nil
}

// readCardFile reads at most identity.MaxFileSize+1 bytes, enough for the
// parser to reject an oversized file.
func readCardFile(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, identity.MaxFileSize+1))
}

func (h Home) createCard(holder string) error {
	card, err := identity.NewSoftware(holder)
	if err != nil {
		return err
	}
	data, err := card.Encode()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(h.dir, 0o700); err != nil {
		return err
	}
	return writeFileIfAbsent(h.CardPath(), newBytesWriter(data))
}
