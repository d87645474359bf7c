package web

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/dealing"
)

// The timing of the guests' page.
const (
	phoneRetryInterval = 100 * time.Millisecond // before it reconnects or repeats a request
	phonePostTimeout   = time.Second
)

// A testPhone takes part in the cut as the guests' page does.
type testPhone struct {
	*client
	name string
	stop func()

	mu          sync.Mutex
	isMute      bool                    // it commits, and does not reveal
	noncesByID  map[game.Hash]game.Hash // by the Begin's ID
	revealCount int                     // of requests that it was sent
	board       []byte
}

// startPhone joins as a guest, and returns once the phone is connected.
func (server *testServer) startPhone(name string, ticketCount int) *testPhone {
	server.t.Helper()
	return startTestPhone(server.joinGuest(name, ticketCount), name)
}

func startTestPhone(c *client, name string) *testPhone {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	p := &testPhone{client: c, name: name, noncesByID: map[game.Hash]game.Hash{}, stop: func() { cancel(); running.Wait() }}
	c.t.Cleanup(p.stop)
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(phoneRetryInterval) {
			p.readEvents(ctx, &running)
		}
	})
	p.waitUntil(func() bool { return p.board != nil })
	return p
}

// waitUntil polls isReady with p's mutex held.
func (p *testPhone) waitUntil(isReady func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(testTimeout); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		p.mu.Lock()
		ok := isReady()
		p.mu.Unlock()
		if ok {
			return
		}
	}
	p.t.Fatalf("the phone of %s has not reached the expected state after %v", p.name, testTimeout)
}

func (p *testPhone) setMute(isMute bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isMute = isMute
}

func (p *testPhone) readEvents(ctx context.Context, running *sync.WaitGroup) {
	response, err := p.Do(must.Get(http.NewRequestWithContext(ctx, "GET", p.base+"/guest/state", nil)))
	if err != nil {
		return
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		name := lines.Text()
		if (name != "event: board" && name != "event: cut") || !lines.Scan() {
			continue
		}
		data := bytes.Clone(bytes.TrimPrefix(lines.Bytes(), []byte("data: ")))
		if name == "event: cut" {
			running.Go(func() { p.answer(ctx, data) })
			continue
		}
		p.mu.Lock()
		p.board = data
		p.mu.Unlock()
	}
}

// answer repeats its request until the server has responded to it.
func (p *testPhone) answer(ctx context.Context, event []byte) {
	var message cutMessage
	if json.Unmarshal(event, &message) != nil {
		return // the connection was closed in mid-event
	}
	path, body := p.buildAnswer(message)
	for ; body != nil && ctx.Err() == nil; time.Sleep(phoneRetryInterval) {
		if p.tryPost(ctx, path, body) {
			return
		}
	}
}

func (p *testPhone) tryPost(ctx context.Context, path string, body []byte) (isAnswered bool) {
	ctx, cancel := context.WithTimeout(ctx, phonePostTimeout)
	defer cancel()
	response, err := p.Do(must.Get(http.NewRequestWithContext(ctx, "POST", p.base+path, bytes.NewReader(body))))
	if err != nil {
		return false
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // so that the connection is reused
	return response.StatusCode < http.StatusTooManyRequests
}

func (p *testPhone) buildAnswer(message cutMessage) (path string, body []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch message.Step {
	case commitStep:
		nonce, exists := p.noncesByID[message.BeginID]
		if !exists {
			rand.Read(nonce[:])
			p.noncesByID[message.BeginID] = nonce
		}
		return commitPath, encodeJSON(commitRequest{message.BeginID, bingo.HashNonce(nonce)})
	case revealStep:
		p.revealCount++
		nonce := p.noncesByID[message.Statement.BeginID]
		own := dealing.Phone{Guest: p.name, Commitment: bingo.HashNonce(nonce)}
		if !p.isMute && slices.ContainsFunc(message.Statement.Dealers, func(d bingo.Dealer) bool { return slices.Contains(d.Phones, own) }) {
			message.Statement.ComputeDigest() // for the cost that a page has
			return revealPath, encodeJSON(revealRequest{nonce})
		}
	}
	return "", nil
}
