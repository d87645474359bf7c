package web

import (
	"fmt"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/node"
)

func TestDescribeErrorAddsPageHint(t *testing.T) {
	notFound := &node.NotFoundError{Timeout: time.Second}
	for err, expected := range map[error]string{
		fmt.Errorf("%w, as bob", game.ErrCardSeated): "this card already has a seat, as bob; use another card",
		&node.NotFoundError{EndedTable: "friday"}:    "table friday is over; watch it to see how it went",
		notFound:         notFound.Error() + "; check the name, and that both laptops are on the same network",
		bingo.ErrNotHost: "this laptop is not the one that calls",
		errNoTable:       errNoTable.Error(),
	} {
		if got := describeError(err); got != expected {
			t.Errorf("got %q, expected %q", got, expected)
		}
	}
}
