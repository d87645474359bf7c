package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/node/store"
)

// chessExportFlags make history or audit write PGN or a settlement.
type chessExportFlags struct {
	pgn, settlement bool
	round           int
}

func (f *chessExportFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.pgn, "pgn", false, "chess: write the games as PGN")
	flags.BoolVar(&f.settlement, "settlement", false, "chess: write a game's settlement, which audit checks alone")
	flags.IntVar(&f.round, "round", 0, "the game for --pgn or --settlement (default: all for --pgn, else the last)")
}

func (f *chessExportFlags) isRequested() bool { return f.pgn || f.settlement }

func (f *chessExportFlags) validate() error {
	switch {
	case f.pgn && f.settlement:
		return usageErrorf("choose one of --pgn and --settlement")
	case f.round < 0:
		return usageErrorf("--round is %d, expected 1 or more", f.round)
	case f.round > 0 && !f.isRequested():
		return usageErrorf("--round needs --pgn or --settlement")
	}
	return nil
}

// buildFile returns the requested file of one table.
func (f *chessExportFlags) buildFile(archive *game.Archive) ([]byte, error) {
	switch charter := archive.Snapshot().Charter; {
	case charter.Game != chess.Name:
		return nil, fmt.Errorf("--pgn and --settlement are for chess, and table %s plays %s", charter.Name, charter.Game)
	case f.settlement:
		return archive.RunQuery(chess.QuerySettlement(f.round))
	}
	return archive.RunQuery(chess.QueryPGN(f.round))
}

// buildFileFromStore returns the requested file of the last table named
// tableNames[0] or, if tableNames is empty, the PGN of all stored games.
func (f *chessExportFlags) buildFileFromStore(home store.Home, tableNames []string) ([]byte, error) {
	if len(tableNames) == 1 {
		archive, _, err := loadStoredTable(home, tableNames[0])
		if err != nil {
			return nil, err
		}
		return f.buildFile(archive)
	}
	if f.settlement || f.round > 0 {
		return nil, usageErrorf("--settlement and --round need the name of a table")
	}
	return buildPGNOfAllTables(home)
}

// buildPGNOfAllTables returns the PGN of each stored chess table that has begun,
// oldest first.
func buildPGNOfAllTables(home store.Home) (file []byte, err error) {
	entries, unreadable, err := home.ListTables()
	if err != nil {
		return nil, err
	}
	if len(unreadable) > 0 {
		return nil, unreadable[0] // it may hold games of chess
	}
	for _, entry := range slices.Backward(entries) {
		if entry.Charter.Game != chess.Name {
			continue
		}
		archive, err := home.LoadArchive(entry, catalog.Games())
		if err != nil {
			return nil, err
		}
		if !archive.Snapshot().HasRoster {
			continue
		}
		games, err := archive.RunQuery(chess.QueryPGN(0))
		if err != nil {
			return nil, err
		}
		file = append(file, games...)
	}
	if len(file) == 0 {
		return nil, errors.New("no game of chess is stored in this home")
	}
	return file, nil
}
