package catalog_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/chess"
	"github.com/tombola-p2p/tombola/game/wire"
)

func decodeOptions(t *testing.T, text string) catalog.TableOptions {
	t.Helper()
	options := catalog.DefaultTableOptions()
	if err := json.Unmarshal([]byte(text), &options); err != nil {
		t.Fatal(err)
	}
	return options
}

func TestOptionsEncodeOnlyWhatIsSet(t *testing.T) {
	const expected = `{"players":3,"deadline":"1m0s","rules":"90","play":true}`
	encoded, err := json.Marshal(decodeOptions(t, `{"players":" 3","deadline":"1m","rules":90,"play":"true","deck":null}`))
	if err != nil || string(encoded) != expected {
		t.Errorf("got %s, %v, expected %s", encoded, err, expected)
	}
	for _, text := range []string{`{"players":"x"}`, `{"deadline":5}`, `{"chips":-1}`, `{"play":"maybe"}`} {
		if json.Unmarshal([]byte(text), new(catalog.TableOptions)) == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func TestBuildCharterNamesInvalidOption(t *testing.T) {
	for text, expected := range map[string]string{
		`{"game":"poker"}`:               "game",
		`{"players":-1}`:                 "players",
		`{"players":0}`:                  "players",
		`{"game":"dice","players":0}`:    "players",
		`{"game":"chess","players":4}`:   "players",
		`{"game":"chess","witnesses":1}`: "witnesses",
	} {
		_, err := decodeOptions(t, text).BuildCharter("friday")
		if optionErr, ok := errors.AsType[*catalog.OptionError](err); !ok || optionErr.Option != expected {
			t.Errorf("%s: got %v, expected an error for option %s", text, err, expected)
		}
	}
}

func TestChessMoveTimeoutFollowsMessageTimeoutUnlessSet(t *testing.T) {
	for text, expected := range map[string]time.Duration{
		`{"game":"chess"}`:                                  5 * time.Minute,
		`{"game":"chess","deadline":"10s"}`:                 10 * time.Second,
		`{"game":"chess","deadline":"5s","move-time":"1m"}`: time.Minute,
	} {
		charter, err := decodeOptions(t, text).BuildCharter("match")
		if err != nil {
			t.Fatal(err)
		}
		if settings, _ := wire.Decode[chess.Settings](charter.Settings); settings.MoveTimeout != expected {
			t.Errorf("%s: the move timeout is %v, expected %v", text, settings.MoveTimeout, expected)
		}
	}
}

func TestHostedBingoStartsEarlyUnlessAuto(t *testing.T) {
	options := catalog.DefaultTableOptions()
	options.HasPage = true
	for isAuto, expectedRoundCount := range map[bool]int{false: 99, true: 1} {
		options.IsAuto = isAuto
		charter, err := options.BuildCharter("friday")
		if err != nil || charter.CanStartEarly == isAuto || charter.RoundCount != expectedRoundCount {
			t.Errorf("IsAuto %t: got %+v, %v, expected %d rounds", isAuto, charter, err, expectedRoundCount)
		}
	}
}
