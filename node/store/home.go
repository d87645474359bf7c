// Package store persists a node's state in its home directory:
//
//	card.pem           the software card
//	node.json          the node's network identity, and its last port
//	lock               held by the running node
//	address            that node's listen address, for other commands on the same home
//	tables/ID.log      a table's messages, and this node's secret there
//	tables/ID.peers    addresses of some of its nodes; deleted when this node leaves
//	tables/ID.ended    the table's outcome
//	tables/ID.left     empty: the node has left the table after its end
//	web.cbor           the page's token, ports and table
//	paper.cbor         the seed of paper tickets, and which were printed
//	halls/ID.cbor      a table's guests and sold paper tickets
//
// All files are readable only by their owner. Any number of processes may read
// a home while one node writes it.
package store

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrHomeInUse is returned by [Home.Lock] if another node holds the lock.
var ErrHomeInUse = errors.New("another node is using the home directory")

// A HomeError reports that a directory cannot be used as a home.
type HomeError struct {
	Op  string // "create" or "lock"
	Dir string
	Err error
}

func (e *HomeError) Error() string {
	return fmt.Sprintf("cannot %s the home directory %s (%v)", e.Op, e.Dir, e.Err)
}

func (e *HomeError) Unwrap() error { return e.Err }

// A Home is a node's data directory.
type Home struct{ dir string }

// NewHome returns the home in dir, which need not exist yet.
func NewHome(dir string) Home { return Home{dir} }

func (h Home) tablesDir() string { return filepath.Join(h.dir, "tables") }

// CreateDir creates the home directory if it does not exist.
func (h Home) CreateDir() error {
	if err := os.MkdirAll(h.tablesDir(), 0o700); err != nil {
		return &HomeError{Op: "create", Dir: h.dir, Err: err}
	}
	return nil
}

// Lock acquires the home's exclusive lock, because two nodes that sign from one
// store could equivocate. The operating system releases the lock when the
// process exits.
func (h Home) Lock() (unlock func() error, err error) {
	if err := h.CreateDir(); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(h.dir, "lock"))
	locked, err := lock.TryLock()
	switch {
	case err != nil:
		return nil, &HomeError{Op: "lock", Dir: h.dir, Err: err}
	case !locked:
		return nil, fmt.Errorf("%w %s", ErrHomeInUse, h.dir)
	}
	return func() error {
		os.Remove(h.addressPath()) // the file is advisory, and may not exist
		return lock.Unlock()
	}, nil
}

func (h Home) addressPath() string { return filepath.Join(h.dir, "address") }

// SetListenAddr stores addr, the listen address of the node that holds the lock.
func (h Home) SetListenAddr(addr string) error {
	return os.WriteFile(h.addressPath(), []byte(addr), 0o600)
}

// ReadListenAddr returns the listen address of this home's node, or "" if none
// is running. A node that was killed leaves a stale address.
func (h Home) ReadListenAddr() string {
	addr, _ := os.ReadFile(h.addressPath())
	return string(addr)
}

const identityVersion = 1

// An Identity keeps a node's peer ID and port stable across restarts.
type Identity struct {
	Version int    `json:"version"`
	Seed    []byte `json:"seed"` // of the libp2p key, 32 bytes
	Port    int    `json:"port"`
}

func (h Home) identityPath() string { return filepath.Join(h.dir, "node.json") }

// LoadIdentity returns the stored identity. If there is none, it generates one
// without storing it.
func (h Home) LoadIdentity() (Identity, error) {
	id := Identity{Version: identityVersion, Seed: make([]byte, 32)}
	data, err := os.ReadFile(h.identityPath())
	if errors.Is(err, fs.ErrNotExist) {
		rand.Read(id.Seed)
		return id, nil
	}
	if err != nil {
		return id, err
	}
	id = Identity{}
	err = json.Unmarshal(data, &id)
	if err != nil || id.Version != identityVersion || len(id.Seed) != 32 {
		return id, fmt.Errorf("%s is damaged, or from a newer tombola; delete it to get a new network address", h.identityPath())
	}
	return id, nil
}

// SetIdentity stores id.
func (h Home) SetIdentity(id Identity) error {
	data, err := json.Marshal(id)
	if err != nil {
		return err
	}
	return WriteFile(h.identityPath(), newBytesWriter(append(data, '\n')))
}
