package web

import (
	"bytes"
	"fmt"
	"net/http"
	"time"

	"github.com/tombola-p2p/tombola/discovery/notify"
)

// An sseEvent is one named section of a page's state, as JSON.
type sseEvent struct {
	name string
	data []byte
}

// An sseHandler streams a page's state as server-sent events. Each event is sent in full
// whenever its data changes, so a slow client blocks no other, and is up to date after one
// event.
type sseHandler struct {
	changed      *notify.Notifier
	pollInterval time.Duration     // maximum time between calls of buildEvents
	minInterval  time.Duration     // minimum time between them
	buildEvents  func() []sseEvent // nil ends the stream
}

func (h sseHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	control, sent := http.NewResponseController(w), map[string][]byte{}
	tick := time.NewTicker(h.pollInterval)
	defer tick.Stop()
	for lastHeartbeat := (time.Time{}); ; {
		changed := h.changed.Subscribe()
		events := h.buildEvents()
		if events == nil || control.SetWriteDeadline(time.Now().Add(writeTimeout)) != nil {
			return
		}
		for _, event := range events {
			if !bytes.Equal(sent[event.name], event.data) {
				sent[event.name] = event.data
				fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event.name, event.data)
			}
		}
		if time.Since(lastHeartbeat) >= heartbeatInterval {
			lastHeartbeat = time.Now()
			fmt.Fprint(w, "event: beat\ndata: 0\n\n")
		}
		if control.Flush() != nil {
			return
		}
		time.Sleep(h.minInterval)
		select {
		case <-changed:
		case <-tick.C:
		case <-r.Context().Done():
			return
		}
	}
}
