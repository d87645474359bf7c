package web

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/game"
)

// nodeState is what the operator's page shows wherever the node is.
type nodeState struct {
	Nick          string             `json:"nick"`
	Games         []string           `json:"games"`
	FormDefaults  map[string]string  `json:"flags"`
	Tables        []listing          `json:"tables"`
	GuestListener guestListenerState `json:"guest_listener"`
	Relay         relayState         `json:"relay"`
}

// A listing describes a reachable table.
type listing struct {
	ID     game.Hash `json:"id"`
	Name   string    `json:"name"`
	Code   string    `json:"code"`
	Game   string    `json:"game"`
	Opener string    `json:"opener"`
	Free   int       `json:"free"`
	Over   bool      `json:"over"`
}

// tableState is what every game's table has.
type tableState struct {
	membershipState
	ID           game.Hash         `json:"id"`
	Name         string            `json:"name"`
	Code         string            `json:"code"`
	Game         string            `json:"game"`
	Assurance    string            `json:"assurance"`
	Nick         string            `json:"nick"` // empty for a watcher
	Auto         bool              `json:"auto"`
	Players      []game.PlayerInfo `json:"players"`
	Convicted    []game.Conviction `json:"convicted"`
	Free         int               `json:"free"`    // seats
	Closed       bool              `json:"closed"`  // it has its roster
	Early        bool              `json:"early"`   // this node may begin with seats still free
	Round        int               `json:"round"`   // from 1
	Rounds       int               `json:"rounds"`  // at most
	Waiting      game.Waiting      `json:"waiting"` // what it needs in order to go on
	Connectivity game.Connectivity `json:"connectivity"`
	Done         bool              `json:"done"`
	Outcome      string            `json:"outcome"` // once it is done
	Error        string            `json:"error"`   // why this node has stopped playing
	State        json.RawMessage   `json:"state"`   // the game's
}

func (s *Server) buildStateEvents() []sseEvent {
	return []sseEvent{{"node", encodeJSON(s.buildNodeState())}, {"table", encodeJSON(s.buildTableState())}}
}

// encodeJSON marshals value, and panics on failure. Use it only for this package's types.
func encodeJSON[T any](value T) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}

func (s *Server) buildNodeState() nodeState {
	state := nodeState{Games: slices.Sorted(maps.Keys(pageFactories)), FormDefaults: s.cfg.FormDefaults, Tables: []listing{}, GuestListener: s.guestListener.buildState(), Relay: s.buildRelayState()}
	s.mu.Lock()
	state.Nick = cmp.Or(s.cfg.FormDefaults["nick"], s.persistentState.Nick, s.cfg.SeatOptions.Nick)
	s.mu.Unlock()
	for _, l := range s.cfg.Node.ListTables() {
		id := game.Hash(l.ID)
		state.Tables = append(state.Tables, listing{id, l.Name, id.Code(), l.Game, l.Opener, l.FreeSeatCount, l.IsOver})
	}
	return state
}

func (s *Server) buildTableState() *tableState {
	active := s.currentTable()
	if active == nil {
		return nil
	}
	table := active.Snapshot()
	state := &tableState{
		membershipState: active.buildMembershipState(table.TableState),
		ID:              table.ID, Name: table.Charter.Name, Code: table.ID.Code(), Game: table.Charter.Game, Assurance: table.TrustModel,
		Nick: active.Nick(), Auto: s.cfg.Auto,
		Players: append([]game.PlayerInfo{}, table.Players...), Convicted: append([]game.Conviction{}, table.Convictions...),
		Free: table.FreeSeatCount, Closed: table.HasRoster, Early: table.CanStartEarly,
		Round: table.Round, Rounds: table.Charter.RoundCount, Waiting: table.Waiting, Connectivity: table.Connectivity,
		Done: table.IsDone, Outcome: table.Outcome, State: encodeJSON(active.page.buildState(table)),
	}
	if err := active.Err(); err != nil {
		state.Error = describeError(err)
	}
	return state
}
