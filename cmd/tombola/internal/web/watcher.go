package web

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/tombola-p2p/tombola/game/bingo"
)

// relayState is the state of a watcher's [guestRelay] on the operator's page.
type relayState struct {
	Address string `json:"address"` // empty if there is none
	Error   string `json:"error"`   // of the last relayed request
}

// findWatchedTable returns the current table if the node watches bingo, and otherwise nil.
func (s *Server) findWatchedTable() *activeTable {
	if active := s.currentTable(); active != nil && active.Nick() == "" && active.Charter().Game == bingo.Name {
		return active
	}
	return nil
}

// serveGuestPage serves the node's own copy of the guests' page.
func (s *Server) serveGuestPage(w http.ResponseWriter, r *http.Request) {
	name := "guest.html"
	if s.findWatchedTable() != nil && s.relay.Load() == nil {
		name = "watcher.html"
	}
	http.ServeFileFS(w, r, public, name)
}

// replaceRelay makes address the seat that a watcher relays to. An empty address stops the relay.
func (s *Server) replaceRelay(address string) (err error) {
	var relay *guestRelay
	if strings.TrimSpace(address) != "" {
		if relay, err = newGuestRelay(address); err != nil {
			return err
		}
	}
	if previous := s.relay.Swap(relay); previous != nil {
		previous.close()
	}
	return nil
}

type relayRequest struct {
	Address string `json:"address"`
}

func (s *Server) setRelay(_ context.Context, in relayRequest) error {
	if s.findWatchedTable() == nil {
		return errors.New("only a watcher of a bingo table relays guests; a seat serves its own")
	}
	defer s.changed.NotifyAll()
	return s.replaceRelay(in.Address)
}

func (s *Server) buildRelayState() (state relayState) {
	if relay := s.relay.Load(); relay != nil {
		state.Address = relay.target.String()
		if text := relay.lastError.Load(); text != nil {
			state.Error = *text
		}
	}
	return state
}
