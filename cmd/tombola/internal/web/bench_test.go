package web

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/paperticket"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/sim"
	"github.com/tombola-p2p/tombola/node/store"
)

// A benchScenario is the server state with which the pages are benchmarked.
type benchScenario struct {
	name                                           string
	deck                                           int // of classic bingo; 0 for 90-ball
	stripCount, paperCount, tableCount, roundCount int
}

// BenchmarkPages times each page and response over HTTP, in mid-round. A stream
// is timed to its first whole state.
func BenchmarkPages(b *testing.B) {
	for _, scenario := range []benchScenario{
		{name: "small", paperCount: 6},
		{name: "deck=1000", deck: 1000, paperCount: 200},
		{name: "tickets=1500", stripCount: 125, paperCount: 750},
		{name: "games=1000", paperCount: 6, tableCount: 1000},
		{name: "rounds=100", paperCount: 6, roundCount: 100},
	} {
		b.Run(scenario.name, scenario.runBenchmarks)
	}
}

func (scenario benchScenario) runBenchmarks(b *testing.B) {
	server, ann, sold := scenario.setUp(b)
	id, format := server.currentTable().ID().String(), server.controller().TakeSnapshot().State.Settings.Format
	all, transcript := paperticket.FormatRanges(sold)[0], []byte(server.get("/api/transcript/"+id))
	sheet := url.Values{"rules": {string(format.Style)}, "deck": {fmt.Sprint(format.Deck)}, "serials": {all}}
	for _, page := range []struct {
		name   string
		client *client
		path   string
		body   []byte // to post
		event  string // to wait for
	}{
		{name: "operator", client: server.client, path: "/"},
		{name: "state", client: server.client, path: "/api/state", event: "table"},
		{name: "guest", client: ann, path: "/"},
		{name: "guest-state", client: ann, path: "/guest/state", event: "board"},
		{name: "log", client: server.client, path: "/api/log"},
		{name: "history", client: server.client, path: "/api/history"},
		{name: "graph", client: server.client, path: "/api/peers.svg"},
		{name: "qr", client: server.client, path: "/api/qr.svg?text=" + url.QueryEscape(server.GuestURL())},
		{name: "runs", client: server.client, path: "/api/paper"},
		{name: "sheet", client: server.client, path: "/paper?" + sheet.Encode()},
		{name: "sell", client: server.client, path: "/api/game/sell", body: encodeJSON(serialsRequest{all})},
		{name: "check", client: server.client, path: "/api/game/check", body: encodeJSON(serialsRequest{string(sold[0].Serial)})},
		{name: "transcript", client: server.client, path: "/api/transcript/" + id},
		{name: "audit", client: server.client, path: "/api/audit", body: transcript},
	} {
		b.Run(page.name, func(b *testing.B) {
			c := &client{page.client.Client, b, page.client.base}
			for b.Loop() {
				var size int
				if page.client == ann {
					b.StopTimer()
					time.Sleep(time.Second / requestRate) // a guest is rate limited to this
					b.StartTimer()
				}
				switch {
				case page.event != "":
					s := c.openStream(page.path)
					size = len(s.readEvent(page.event))
					s.Close()
				case page.body != nil:
					size = len(c.requireOK(c.sendRequest(http.MethodPost, page.path, page.body)))
				default:
					size = len(c.get(page.path))
				}
				b.ReportMetric(float64(size), "bytes")
			}
		})
	}
}

func (scenario benchScenario) setUp(b *testing.B) (server *testServer, ann *client, sold []paperticket.Ticket) {
	if scenario.deck == 0 {
		server = newHostServer(b, 1)
	} else {
		server = newClassicHostServer(b, scenario.deck)
	}
	ann = server.joinGuest("Ann", bingohost.MaxTicketsPerGuest)
	for index := 1; index < scenario.stripCount; index++ {
		must.Get(server.controller().AddGuest(fmt.Sprint("guest ", index), bingohost.MaxTicketsPerGuest))
	}
	format := server.controller().TakeSnapshot().State.Settings.Format
	registry, batch, err := paperticket.IssueBatch(server.cfg.Node.Home(), format, scenario.paperCount)
	sold = must.Get(registry, err).GenerateTickets(batch)
	must.Get(server.controller().SellTickets(sold))
	for index := range scenario.tableCount {
		storeGame(b, server.cfg.Node.Home(), index)
	}
	server.playRounds(1, scenario.roundCount)
	server.startRound(scenario.roundCount + 1)
	server.callBallsUpTo(format.Deck / 3)
	return server, ann, sold
}

// storeGame stores a table that has only its charter.
func storeGame(t testing.TB, home store.Home, index int) game.Hash {
	charter := game.Charter{
		Name: fmt.Sprint("friday ", index), Game: bingo.Name, SeatCount: 1, RoundCount: 1, MessageTimeout: testTimeout, CallerTimeout: testTimeout,
		Settings: wire.Encode(bingo.Settings{Format: ticket.Ball90.Format(), Tickets: 1}),
	}
	table := sim.New(sim.Config{Games: games, Charter: charter, Callers: 1}).Nodes[0].Table()
	if err := must.Get(home.CreateLog(store.Seat{}, table.Messages()[:1])).CloseWithoutSync(); err != nil {
		t.Fatal(err)
	}
	return table.ID()
}
