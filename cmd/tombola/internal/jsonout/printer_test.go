package jsonout

import (
	"strings"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game"
)

func TestPrintWritesOneObjectPerEvent(t *testing.T) {
	for event, expected := range map[game.Event]string{
		game.ContinueRefused{}:     `{"event":"continue_refused","time":"1970-01-01T00:00:00.000000000Z"}`,
		game.Departed{Nick: "bob"}: `{"event":"departed","time":"1970-01-01T00:00:00.000000000Z","nick":"bob"}`,
	} {
		var out strings.Builder
		if err := (Printer{&out}).Print(time.Unix(0, 0), event); err != nil || out.String() != expected+"\n" {
			t.Errorf("output is %q with error %v, expected %s", out.String(), err, expected)
		}
	}
}
