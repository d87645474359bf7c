package presence

import (
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"
)

// A View is an immutable snapshot of the live part of the network. The zero
// View has no other node, and a nil Self.
type View struct {
	self   *Record
	others []*Record
	byID   map[peer.ID]*Record
}

// Self returns the record from which the view was built. It may be unsigned.
func (v View) Self() *Record { return v.self }

// Others returns the records of the other live nodes, nearest first. The caller
// must not modify the slice.
func (v View) Others() []*Record { return v.others }

// Get returns the record of node id if it is in Others, and nil otherwise.
func (v View) Get(id peer.ID) *Record { return v.byID[id] }

// ListNodesAt returns the records of the nodes at table, or at any table for
// the zero ID. It includes Self and omits observers.
func (v View) ListNodesAt(table TableID) []*Record {
	return slices.DeleteFunc(append([]*Record{v.self}, v.others...), func(r *Record) bool {
		return r.IsObserver() || table != TableID{} && r.Table.ID != table
	})
}
