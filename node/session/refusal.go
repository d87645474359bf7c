package session

import (
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A refusalNotice is the gossip of a node that got no seat.
type refusalNotice struct {
	Refused game.Refused `cbor:"1,keyasint"`
	Nonce   uint64       `cbor:"2,keyasint"` // keeps gossip from deduplicating a second attempt
}

// PublishRefusal tells the table that this node got no seat.
func (s *Session) PublishRefusal(refused game.Refused) {
	s.config.Transport.Publish(addPrefix(refusalPrefix, wire.Encode(refusalNotice{refused, s.config.NewNonce()})))
}

// receiveRefusal emits the notice in body if this node is the owner. It reports
// whether the notice is valid and within the rate limit, and so worth relaying.
func (s *Session) receiveRefusal(body []byte) bool {
	notice, err := wire.Decode[refusalNotice](body)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || !notice.Refused.IsValid(s.Charter().Protocol) {
		s.stats.RejectedCount++
		return false
	}
	if !s.refusalLimiter.AllowN(s.now(), 1) {
		return false
	}
	if s.isSeat && s.secret.ID() == s.table.Owner() {
		s.refusals = append(s.refusals[max(0, len(s.refusals)+1-refusalBurst):], notice.Refused)
		s.events.append(s.now(), []game.Event{notice.Refused})
		s.changed.NotifyAll()
	}
	return true
}

// ListRefusals returns the latest notices that this node has received as the owner, the oldest first.
func (s *Session) ListRefusals() []game.Refused {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.refusals)
}
