package packaging

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

// An event is the fields of a --json line that these tests read.
type event struct {
	Event             string
	Nick, Fingerprint string
	Status            string
	Balls             []int
	Winners           []string
	Convicted         []struct{ Nick string }
}

// parseEvents returns the events called name in a node's output.
func parseEvents(output, name string) (events []event) {
	for line := range strings.Lines(output) {
		var e event
		if json.Unmarshal([]byte(line), &e) == nil && e.Event == name {
			events = append(events, e)
		}
	}
	return events
}

// requireSameVerdict returns the last verdict in outputs. It must be the same in all,
// and of a round that was won with no conviction.
func requireSameVerdict(t *testing.T, outputs ...string) (first event) {
	t.Helper()
	for i, output := range outputs {
		verdicts := parseEvents(output, "verdict")
		if len(verdicts) == 0 {
			t.Fatalf("there is no verdict in:\n%s", output)
		}
		v := verdicts[len(verdicts)-1]
		if i == 0 {
			first = v
		}
		if v.Status != "finished" || len(v.Balls) == 0 || len(v.Winners) == 0 || len(v.Convicted) > 0 {
			t.Fatalf("verdict is %+v, expected a finished round with a winner and no conviction", v)
		}
		if !reflect.DeepEqual(v, first) {
			t.Fatalf("verdicts differ:\n%+v\n%+v", first, v)
		}
	}
	return first
}
