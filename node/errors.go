package node

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// Errors that a front end can explain further. Each is wrapped with the table
// or value that it is about.
var (
	ErrHomeNotWritable  = errors.New("the home directory cannot be written")
	ErrInvalidTableCode = errors.New("is not a table code")
	ErrAlreadyAtTable   = errors.New("this node is already at table")
	ErrHomeHasSeat      = errors.New("this home has a seat at table")
	ErrCallerNotAllowed = errors.New("which is not an allowed caller")
	ErrTableOver        = errors.New("is over")
	ErrTableUnreachable = errors.New("is listed, but no neighbour is at it")
)

// A NotFoundError says that no reachable table matches a query.
type NotFoundError struct {
	Query      Query
	Timeout    time.Duration
	SeenTables []string // some of the tables that are listed, as NAME#CODE
	// EndedTable is the name of a table that matches but is over, or "".
	EndedTable string
}

func (e *NotFoundError) Error() string {
	if e.EndedTable != "" {
		return fmt.Sprintf("table %s %v", e.EndedTable, ErrTableOver)
	}
	seen := "none"
	if len(e.SeenTables) > 0 {
		seen = strings.Join(e.SeenTables, ", ")
	}
	return fmt.Sprintf("no table named %s after %v (seen: %s)", e.Query, e.Timeout, seen)
}

// Is matches [ErrTableOver] if EndedTable is set.
func (e *NotFoundError) Is(target error) bool { return target == ErrTableOver && e.EndedTable != "" }

// A ReplacedError stops a session whose opener has opened a new table of the same name.
type ReplacedError struct {
	Name         string
	OldID, NewID game.Hash
}

func (e *ReplacedError) Error() string {
	return fmt.Sprintf("the opener has replaced table %s#%s with %s#%s", e.Name, e.OldID.Code(), e.Name, e.NewID.Code())
}

// A StoredProtocolError says that a stored table uses a protocol that this
// release cannot play. It satisfies [wire.IsUnsupported].
type StoredProtocolError struct{ cause error }

func (e *StoredProtocolError) Error() string { return e.cause.Error() }
func (e *StoredProtocolError) Unwrap() error { return e.cause }
