package web

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node"
)

type openRequest struct {
	Name string            `json:"name"`
	Nick string            `json:"nick"`
	Form map[string]string `json:"flags"` // by the JSON names of catalog.TableOptions
}

func (s *Server) handleOpen(ctx context.Context, in openRequest) error {
	tableOptions, err := s.cfg.LoadTableOptions()
	if err != nil {
		return err
	}
	charter, err := buildCharter(tableOptions, in)
	if err != nil {
		return err
	}
	return s.enterWithNick(ctx, in.Nick, func(ctx context.Context, options node.SeatOptions) (*node.Session, error) {
		options.SkipResume = true
		return s.cfg.Node.Open(ctx, charter, options)
	})
}

// buildCharter returns the charter of options with the request's form applied.
func buildCharter(options catalog.TableOptions, in openRequest) (game.Charter, error) {
	for _, key := range slices.Sorted(maps.Keys(in.Form)) {
		err := json.Unmarshal(encodeJSON(map[string]string{key: in.Form[key]}), &options, json.RejectUnknownMembers(true))
		if errors.Is(err, json.ErrUnknownName) {
			return game.Charter{}, fmt.Errorf("the page cannot set %.32q", key)
		}
		if err != nil {
			return game.Charter{}, fmt.Errorf("%s: %w", key, cmp.Or(errors.Unwrap(err), err))
		}
	}
	return options.BuildCharter(in.Name)
}

type joinRequest struct {
	Table   string `json:"table"` // NAME#CODE
	Nick    string `json:"nick"`
	Watch   bool   `json:"watch"`
	Witness bool   `json:"witness"`
}

func (s *Server) handleJoin(ctx context.Context, in joinRequest) error {
	query, err := node.ParseQuery(in.Table)
	if err != nil {
		return err
	}
	return s.enterWithNick(ctx, in.Nick, func(ctx context.Context, options node.SeatOptions) (*node.Session, error) {
		options.Witness = in.Witness
		if in.Watch {
			return s.cfg.Node.Watch(ctx, query, options)
		}
		return s.cfg.Node.Join(ctx, query, options)
	})
}

func (s *Server) enterWithNick(ctx context.Context, input string, openSession SessionOpener) error {
	nick, err := wire.CleanName(input)
	if err != nil {
		return fmt.Errorf("invalid nick %.32q: %w", input, err)
	}
	if err := s.updatePersistentState(func(state *persistentState) { state.Nick = nick }); err != nil {
		return err
	}
	return s.Enter(ctx, func(ctx context.Context, options node.SeatOptions) (*node.Session, error) {
		options.Nick = nick
		return openSession(ctx, options)
	})
}

type resumeRequest struct {
	ID string `json:"id"`
}

func (s *Server) handleResume(ctx context.Context, in resumeRequest) error {
	entry, err := s.findStoredTable(in.ID)
	if err != nil {
		return err
	}
	return s.resume(ctx, entry)
}
