package game_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/dice"
	"github.com/tombola-p2p/tombola/game/wire"
)

const protocol1Directory = "testdata/protocol1"

var allGames = game.Catalog{bingo.Name: bingo.Open, chess.Name: chess.Open, dice.Name: dice.Open}

func TestProtocol1Transcripts(t *testing.T) {
	runOnSamples(t, "*.tombola", func(t *testing.T, path string) {
		result := must.Get(game.Audit(bytes.NewReader(must.Get(os.ReadFile(path))), allGames))
		if result.Table == nil || result.Table.Protocol() != wire.Protocol1 {
			t.Fatalf("status is %s (%s), expected a protocol 1 table", result.Status, result.Reason)
		}
		checkRecordedEvents(t, path, result)
		if expected := strings.Contains(path, "unfair-mask"); (len(result.Warnings) > 0) != expected {
			t.Errorf("warnings are %q, expected any = %v", result.Warnings, expected)
		}
		if expected := strings.Contains(path, "two-rosters"); (len(result.OtherRosters) > 0) != expected {
			t.Errorf("other rosters are %v, expected any = %v", result.OtherRosters, expected)
		}
		for _, action := range must.Get(result.Table.DescribeMessages(0, result.Table.MessageCount())) {
			if action.Text == "" || action.Kind == "unknown" {
				t.Errorf("action has no description: %+v", action)
			}
		}
	})
}

func TestProtocol1Settlements(t *testing.T) {
	runOnSamples(t, "*.settlement", func(t *testing.T, path string) {
		file := must.Get(os.ReadFile(path))
		settlement, result := chess.AuditSettlement(file)
		if settlement == nil {
			t.Fatalf("status is %s: %s", result.Status, result.Reason)
		}
		checkRecordedEvents(t, path, result, settlement.Describe(false))

		transcript := must.Get(os.ReadFile(strings.TrimSuffix(path, ".settlement") + ".tombola"))
		table := must.Get(game.Audit(bytes.NewReader(transcript), allGames)).Table
		if !bytes.Equal(must.Get(chess.QuerySettlement(1)(table)), file) {
			t.Error("settlement exported from the transcript differs from the sample")
		}
	})
}

func runOnSamples(t *testing.T, pattern string, test func(t *testing.T, path string)) {
	t.Helper()
	paths := must.Get(filepath.Glob(filepath.Join(protocol1Directory, pattern)))
	if len(paths) == 0 {
		t.Fatalf("no sample matches %s", pattern)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path) })
	}
}

// checkRecordedEvents compares result's verdicts, extraEvents and result
// itself with the events recorded for the sample at path.
func checkRecordedEvents(t *testing.T, path string, result game.AuditResult, extraEvents ...game.Event) {
	t.Helper()
	var events []game.Event
	for _, report := range result.Reports {
		events = append(events, report)
	}
	events = append(append(events, extraEvents...), result)
	recorded := splitLines(must.Get(os.ReadFile(path + ".jsonl")))
	if len(events) != len(recorded) {
		t.Fatalf("audit has %d events, expected %d", len(events), len(recorded))
	}
	for index, event := range events {
		actual := decodeObject(must.Get(json.Marshal(event)))
		actual["event"] = event.EventName()
		if err := compareJSON(fmt.Sprintf("events[%d]", index), actual, decodeObject(recorded[index])); err != nil {
			t.Error(err)
		}
	}
}

func decodeObject(data []byte) (object map[string]any) {
	must.Succeed(json.Unmarshal(data, &object))
	return object
}

// compareJSON returns the first difference between actual and expected. It
// ignores keys that only actual has, and the free text of a conviction's detail.
func compareJSON(path string, actual, expected any) error {
	switch expected := expected.(type) {
	case map[string]any:
		object, _ := actual.(map[string]any)
		for key, value := range expected {
			if key == "detail" {
				continue
			}
			if err := compareJSON(path+"."+key, object[key], value); err != nil {
				return err
			}
		}
		return nil
	case []any:
		array, isArray := actual.([]any)
		if !isArray || len(array) != len(expected) {
			break
		}
		for index, value := range expected {
			if err := compareJSON(fmt.Sprintf("%s[%d]", path, index), array[index], value); err != nil {
				return err
			}
		}
		return nil
	default:
		if actual == expected {
			return nil
		}
	}
	return fmt.Errorf("%s is %v, expected %v", path, actual, expected)
}
