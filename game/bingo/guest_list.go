package bingo

import (
	"bytes"
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A GuestList is one seat's guests and sold paper tickets, as other seats hold
// them. A [GuestRegistry] defines the encoding of Data and Credentials.
type GuestList struct {
	SeatID   game.SeatID `cbor:"1,keyasint"` // the home seat
	Nick     string      `cbor:"2,keyasint"`
	MayCall  bool        `cbor:"3,keyasint"`
	Revision int         `cbor:"4,keyasint"` // increases with each change of Credentials, and of the tickets
	Data     []byte      `cbor:"5,keyasint"`
	// Credentials authenticate the guests. Only a seat that may call receives them.
	Credentials []byte `cbor:"-"`
}

// estimateSize returns an upper bound on the bytes that l adds to a [GuestBackup].
func (l GuestList) estimateSize() int {
	const maxFramingBytes = 128
	return len(l.Data) + len(l.Credentials) + wire.MaxNameBytes + maxFramingBytes
}

// GuestLists are the latest lists of other seats that one seat holds. They are
// immutable, and keep their address until another [GuestBackup] arrives.
type GuestLists struct {
	ReaderID game.SeatID
	Version  int         // increases with each GuestBackup
	Lists    []GuestList // sorted by SeatID
}

// A guestBackupStore holds each seat's last GuestBackup, of any round and roster.
type guestBackupStore struct {
	lastByAuthor map[game.SeatID]*receivedBackup
	version      int

	// These are cached for the seat with the secret reader.
	reader        game.Secret
	merged        *GuestLists
	listsByAuthor map[game.SeatID][]GuestList
}

func newGuestBackupStore() *guestBackupStore {
	return &guestBackupStore{lastByAuthor: map[game.SeatID]*receivedBackup{}}
}

func (s *guestBackupStore) add(backup *receivedBackup) {
	authorID := backup.authorSeat().ID
	if last := s.lastByAuthor[authorID]; last == nil || backup.isAfter(last) {
		s.lastByAuthor[authorID] = backup
		s.version++
		delete(s.listsByAuthor, authorID)
	}
}

// mergeLists returns the lists that the seat with secret can read. Of several
// copies of one, it selects the highest revision, and then its home seat's own.
func (s *guestBackupStore) mergeLists(secret game.Secret) *GuestLists {
	if s.merged == nil || s.reader != secret {
		s.reader, s.listsByAuthor = secret, map[game.SeatID][]GuestList{}
	} else if s.merged.Version == s.version {
		return s.merged
	}
	compareIDs := func(a, b game.SeatID) int { return bytes.Compare(a[:], b[:]) }
	latest := map[game.SeatID]GuestList{}
	for _, authorID := range slices.SortedFunc(maps.Keys(s.lastByAuthor), compareIDs) {
		if _, isCached := s.listsByAuthor[authorID]; !isCached {
			s.listsByAuthor[authorID] = s.lastByAuthor[authorID].openLists(secret)
		}
		for _, list := range s.listsByAuthor[authorID] {
			if other, exists := latest[list.SeatID]; !exists || list.Revision > other.Revision || (list.Revision == other.Revision && list.SeatID == authorID) {
				latest[list.SeatID] = list
			}
		}
	}
	s.merged = &GuestLists{ReaderID: secret.ID(), Version: s.version}
	delete(latest, s.merged.ReaderID)
	s.merged.Lists = slices.SortedFunc(maps.Values(latest), func(a, b GuestList) int { return compareIDs(a.SeatID, b.SeatID) })
	return s.merged
}
