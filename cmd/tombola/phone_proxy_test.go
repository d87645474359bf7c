package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/receipt"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
	"github.com/tombola-p2p/tombola/game/dealing"
	"github.com/tombola-p2p/tombola/node/store"
)

// cardBytes is the size of an encrypted card in a statement.
const cardBytes = 64

type jsonObject = map[string]any

// A tampering is how a cheating host changes what it sends to one phone. Any field may be nil.
type tampering struct {
	editBoard, editGuest func(jsonObject)
	editStatement        func(*bingo.DrawStatement) // in a request to reveal, and in a record
	editRecord           func(*bingo.DrawRecord)
}

// A cutAnswer is the body of a phone's POST to /guest/commit or /guest/reveal.
type cutAnswer struct{ Begin, Commitment, Nonce game.Hash }

// A tamperingProxy is a cheating host: a reverse proxy on the laptop that has the seat's key.
type tamperingProxy struct {
	url     string
	table   hostedTable
	seat    store.Entry
	answers chan cutAnswer // to the requests that requestCut invents

	mu              sync.Mutex
	tampering       tampering
	streams         []*io.PipeWriter
	inventedRequest []byte // if set, it replaces the node's event "cut"
	lostPostCount   int    // how many more answers to fail

	lastRevealed *bingo.DrawStatement // by obtainNonce
}

func (table hostedTable) startProxy(initial tampering) *tamperingProxy {
	table.t.Helper()
	entries, _, err := store.NewHome(table.cluster.homeDir("alice")).ListTables()
	if err != nil || len(entries) != 1 {
		table.t.Fatalf("the home has %d tables, expected 1: %v", len(entries), err)
	}
	var listener net.Listener
	if err := table.laptop.Run(func() (err error) { listener, err = net.Listen("tcp", table.laptop.IP()+":0"); return err }); err != nil {
		table.t.Fatal(err)
	}
	proxy := &tamperingProxy{url: "http://" + listener.Addr().String() + "/", table: table, seat: entries[0], answers: make(chan cutAnswer, 100), tampering: initial}
	forwarder := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(must.Get(url.Parse(table.urls.GuestURL)))
			r.Out.Host = r.In.Host
			r.Out.Header.Del("Accept-Encoding")
		},
		Transport: newHostTransport(table.laptop), ModifyResponse: proxy.modifyResponse, ErrorLog: log.New(io.Discard, "", 0),
	}
	server := &http.Server{ReadHeaderTimeout: testTimeout, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !proxy.interceptAnswer(w, r) {
			forwarder.ServeHTTP(w, r)
		}
	})}
	go func() { _ = server.Serve(listener) }() // it returns after Close
	table.t.Cleanup(func() { server.Close() })
	return proxy
}

func (p *tamperingProxy) setTampering(next tampering) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.tampering = next
}

// loseAnswers makes the next count answers to an invented request fail.
func (p *tamperingProxy) loseAnswers(count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lostPostCount = count
}

// interceptAnswer handles r if it answers an invented request, and reports whether it did.
func (p *tamperingProxy) interceptAnswer(w http.ResponseWriter, r *http.Request) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.inventedRequest == nil || (r.URL.Path != "/guest/commit" && r.URL.Path != "/guest/reveal") {
		return false
	}
	var answer cutAnswer
	if p.lostPostCount--; p.lostPostCount >= 0 || json.NewDecoder(r.Body).Decode(&answer) != nil {
		w.WriteHeader(http.StatusBadGateway)
	} else {
		p.answers <- answer
	}
	return true
}

// requestCut sends an invented event "cut" to every stream, including later ones. With nil, it
// forwards the node's again.
func (p *tamperingProxy) requestCut(request jsonObject) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if request == nil {
		p.inventedRequest = nil
		return
	}
	p.inventedRequest = must.Get(json.Marshal(request))
	for _, stream := range p.streams {
		fmt.Fprintf(stream, "event: cut\ndata: %s\n\n", p.inventedRequest)
	}
}

func (p *tamperingProxy) modifyResponse(response *http.Response) error {
	source := response.Body
	switch path := response.Request.URL.Path; {
	case response.StatusCode != http.StatusOK:
	case path == "/guest/state":
		reader, writer := io.Pipe()
		response.Body = reader
		go p.forwardEvents(source, writer)
	case strings.HasPrefix(path, "/guest/round/"):
		defer source.Close()
		var round receipt.Round
		if err := json.NewDecoder(source).Decode(&round); err != nil {
			return err
		}
		p.tamperWithRound(&round)
		body := must.Get(json.Marshal(jsonObject{"record": round.Record, "attestation": round.Attestation}))
		response.Body, response.ContentLength = io.NopCloser(bytes.NewReader(body)), -1
		response.Header.Del("Content-Length")
	}
	return nil
}

func (p *tamperingProxy) forwardEvents(source io.ReadCloser, stream *io.PipeWriter) {
	defer source.Close()
	defer stream.Close()
	p.mu.Lock()
	p.streams = append(p.streams, stream)
	p.mu.Unlock()
	readServerEvents(source, func(name string, data []byte) bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		_, err := fmt.Fprintf(stream, "event: %s\ndata: %s\n\n", name, p.tamperWithEvent(name, data))
		return err == nil
	})
}

func (p *tamperingProxy) tamperWithEvent(name string, data []byte) []byte {
	if name == "cut" && p.inventedRequest != nil {
		return p.inventedRequest
	}
	var fields jsonObject
	if json.Unmarshal(data, &fields) != nil || fields == nil {
		return data
	}
	switch t := p.tampering; {
	case name == "board" && t.editBoard != nil:
		t.editBoard(fields)
	case name == "you" && t.editGuest != nil:
		t.editGuest(fields)
	case name == "cut" && t.editStatement != nil && fields["draw"] != nil:
		var request struct{ Draw bingo.DrawStatement }
		if json.Unmarshal(data, &request) == nil {
			t.editStatement(&request.Draw)
			fields["draw"] = request.Draw
		}
	}
	return must.Get(json.Marshal(fields))
}

// tamperWithRound edits the record, and signs the result with the seat's key.
func (p *tamperingProxy) tamperWithRound(round *receipt.Round) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tampering.editStatement != nil {
		p.tampering.editStatement(&round.Record.Statement)
	}
	if p.tampering.editRecord != nil {
		p.tampering.editRecord(round.Record)
	}
	round.Attestation = receipt.Attest(p.seat.Secret.SigningKey(), receipt.HashRecord(round.Record), round.Attestation.Guest, round.Attestation.Tickets)
}

// newInventedStatement returns a well-formed statement with one phone, whose commitment is zero.
func newInventedStatement(seriesID game.Hash, round, ballot uint32) bingo.DrawStatement {
	format := ticket.Format{Style: ticket.Classic, Deck: 8}
	return bingo.DrawStatement{
		SeriesID: seriesID, Round: round, Ballot: ballot, Format: format, Method: dealing.CutByPhones, BeginID: game.Hash{1, byte(round), byte(ballot)},
		EncryptedCards: make([]byte, cardBytes*format.Deck), Prizes: bingo.DefaultPrizes(format.Style), Dealers: []bingo.Dealer{{Nick: "alice", Phones: make([]dealing.Phone, 1)}},
	}
}

// obtainCommitment invents a deal, and returns its statement with the phone's commitment.
func (p *tamperingProxy) obtainCommitment(seriesID game.Hash, round, ballot uint32) bingo.DrawStatement {
	p.table.t.Helper()
	statement := newInventedStatement(seriesID, round, ballot)
	p.requestCut(jsonObject{"step": "commit", "series": seriesID, "round": round, "begin": statement.BeginID})
	for {
		if answer := receiveWithin(p.table.t, p.answers, "a commitment"); answer.Begin == statement.BeginID {
			statement.Dealers[0].Phones[0].Commitment = answer.Commitment
			return statement
		}
	}
}

func (p *tamperingProxy) requestReveal(statement bingo.DrawStatement) {
	p.requestCut(jsonObject{"step": "reveal", "draw": statement})
}

// obtainNonce requests the nonce that statement commits to, and waits for it.
func (p *tamperingProxy) obtainNonce(statement bingo.DrawStatement) {
	p.table.t.Helper()
	p.requestReveal(statement)
	p.lastRevealed = &statement
	for answer := (cutAnswer{}); bingo.HashNonce(answer.Nonce) != statement.Dealers[0].Phones[0].Commitment; {
		answer = receiveWithin(p.table.t, p.answers, "a nonce")
	}
}

// requireRefusal requests the nonce for statement, and requires that the phone withholds it. The
// phone handles requests in order, so the answer to a later one ends the wait.
func (p *tamperingProxy) requireRefusal(statement bingo.DrawStatement, waitForReaction func()) {
	p.table.t.Helper()
	p.requestReveal(statement)
	waitForReaction()
	markerID, marker := game.Hash{0xff}, cmp.Or(p.lastRevealed, &statement) // the phone may cut no further round
	p.requestCut(jsonObject{"step": "commit", "series": marker.SeriesID, "round": marker.Round, "begin": markerID})
	for answer := (cutAnswer{}); answer.Begin != markerID; {
		if answer = receiveWithin(p.table.t, p.answers, "a commitment"); answer.Nonce != (game.Hash{}) {
			p.table.t.Fatalf("the phone revealed the nonce %s, expected a refusal", answer.Nonce)
		}
	}
}
