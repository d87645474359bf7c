package web

import (
	"strings"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/game/wire"
)

func TestFormOverridesTableOptions(t *testing.T) {
	options := catalog.DefaultTableOptions()
	options.HasPage = true
	options.TicketStyle.Set("75")
	options.RoundCount.Set(3)
	charter := must.Get(buildCharter(options, openRequest{Name: "friday", Form: map[string]string{"rules": "classic", "deck": " 1000 ", "play": "true"}}))
	settings := must.Get(wire.Decode[bingo.Settings](charter.Settings))
	if settings.Format != (ticket.Format{Style: ticket.Classic, Deck: 1000}) || settings.Tickets != 240 || !settings.Play || !settings.Hosted || charter.RoundCount != 3 {
		t.Errorf("got settings %+v and %d rounds", settings, charter.RoundCount)
	}
}

func TestInvalidFormIsRejected(t *testing.T) {
	expectError := func(form map[string]string, expectedText string) {
		t.Helper()
		_, err := buildCharter(catalog.DefaultTableOptions(), openRequest{Name: "friday", Form: form})
		if err == nil || !strings.Contains(describeError(err), expectedText) {
			t.Errorf("form %v gives error %v, expected %q", form, err, expectedText)
		}
	}
	for _, key := range []string{"admit", "callers", "roots", "home", "web", "auto", "Admit", "HasPage", "-"} {
		expectError(map[string]string{key: "x"}, "cannot set")
	}
	expectError(map[string]string{"players": "many"}, `players: invalid value "many", expected an integer`)
	expectError(map[string]string{"game": "chess", "witnesses": "1"}, "start tombola with --callers")
}
