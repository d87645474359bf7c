// Package jsonout writes events as JSON Lines, the output of --json.
package jsonout

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

// timestampLayout is RFC 3339 with all nine digits, which [time.RFC3339Nano] would trim.
const timestampLayout = "2006-01-02T15:04:05.000000000Z07:00"

// A Printer writes each event as one object on one line.
type Printer struct{ Out io.Writer }

// Print writes the event's name, timestamp in UTC, and fields. The event must
// marshal as an object.
func (p Printer) Print(timestamp time.Time, event game.Event) error {
	fields, err := json.Marshal(event)
	if err != nil {
		return err
	}
	rest := "}"
	if string(fields) != "{}" {
		rest = "," + string(fields[1:])
	}
	_, err = fmt.Fprintf(p.Out, "{\"event\":%q,\"time\":%q%s\n", event.EventName(), timestamp.UTC().Format(timestampLayout), rest)
	return err
}
