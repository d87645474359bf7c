package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"

	"github.com/tombola-p2p/tombola/game"
)

//go:embed static
var embedded embed.FS

// Sub fails only for a name that is not valid.
var (
	static, _ = fs.Sub(embedded, "static")
	public, _ = fs.Sub(static, "public") // the only files that guests get
)

// newFileServer serves the files under root, without directory listings.
func newFileServer(root fs.FS) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		contentType, known := contentTypes[path.Ext(r.URL.Path)]
		if !known {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", contentType)
		http.FileServerFS(root).ServeHTTP(w, r)
	}
}

// contentTypes replaces package mime, which on Windows reads types from the registry.
var contentTypes = map[string]string{".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml"}

func newFileHandler(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, static, name) }
}

func (s *Server) newOperatorMux() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /", newFileServer(static))
	mux.Handle("GET /{$}", newFileHandler("operator.html"))
	mux.Handle("GET /api/state", sseHandler{changed: &s.changed, pollInterval: refreshInterval, minInterval: minEventInterval, buildEvents: s.buildStateEvents})
	mux.Handle("POST /api/open", newPostHandler(s.handleOpen))
	mux.Handle("POST /api/join", newPostHandler(s.handleJoin))
	mux.Handle("POST /api/resume", newPostHandler(s.handleResume))
	mux.Handle("POST /api/leave", newPostHandler(s.handleLeave))
	mux.Handle("POST /api/begin", s.newCommandHandler(func(none) game.Command { return game.StartEarly{} }))
	mux.Handle("POST /api/continue", s.newCommandHandler(func(none) game.Command { return game.Continue{} }))
	mux.Handle("POST /api/end", s.newCommandHandler(func(none) game.Command { return game.EndSeries{} }))
	mux.Handle("POST /api/admit", s.newCommandHandler(func(in nickRequest) game.Command { return game.AdmitApplicant(in) }))
	mux.Handle("POST /api/remove", s.newCommandHandler(func(in nickRequest) game.Command { return game.RemoveSeat(in) }))
	mux.Handle("POST /api/guest-access", newPostHandler(s.setGuestAccess))
	mux.Handle("POST /api/relay", newPostHandler(s.setRelay))
	mux.Handle("POST /api/game/{action}", newJSONHandler(s.handleAction))
	mux.Handle("GET /api/log", newJSONHandler(s.listLogMessages))
	mux.Handle("GET /api/history", newJSONHandler(s.listStoredTables))
	mux.Handle("POST /api/audit", newJSONHandler(s.auditUpload))
	mux.Handle("GET /api/audit/{id}", newJSONHandler(s.auditStored))
	mux.HandleFunc("GET /api/transcript/{id}", s.serveTranscript)
	mux.HandleFunc("GET /api/peers.svg", s.servePeerGraph)
	mux.HandleFunc("GET /api/qr.svg", serveQRCode)
	mux.Handle("GET /api/paper", newJSONHandler(s.listBatches))
	mux.Handle("POST /api/paper", newJSONHandler(s.issueBatch))
	mux.HandleFunc("GET /paper", s.serveSheet)
	mux.HandleFunc("GET /checker", serveChecker)
	return mux
}

// newGuestMux returns all routes of the guest listener.
func (s *Server) newGuestMux() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /public/", http.StripPrefix("/public", newFileServer(public)))
	mux.HandleFunc("GET /{$}", s.serveGuestPage)
	mux.HandleFunc("GET /checker", serveChecker)
	mux.HandleFunc("/guest/", func(w http.ResponseWriter, r *http.Request) {
		if watched, relay := s.findWatchedTable(), s.relay.Load(); watched != nil && relay != nil {
			relay.forward(w, r, formatGuestCookieName(watched.ID()))
			return
		}
		if active := s.currentTable(); active != nil {
			if guests, ok := active.page.(guestPage); ok {
				guests.ServeHTTP(w, r)
				return
			}
		}
		writeNoGameError(w)
	})
	return mux
}

func writeNoGameError(w http.ResponseWriter) {
	http.Error(w, "no game for guests is being played here just now", http.StatusServiceUnavailable)
}

// newJSONHandler returns a handler that sends handle's result as JSON, or its error as text
// with status 400.
func newJSONHandler[Out any](handle func(*http.Request) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		out, err := handle(r)
		if err != nil {
			http.Error(w, describeError(err), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(encodeJSON(out)) // a write fails only if the client has disconnected
	}
}

func readBody(r *http.Request) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, maxBodyBytes))
	if err != nil {
		return nil, fmt.Errorf("the request cannot be read: %w", err)
	}
	return body, nil
}

func decodeJSON[In any](body []byte) (in In, err error) {
	if err := json.Unmarshal(body, &in); err != nil {
		return in, fmt.Errorf("the request is unreadable (%w); reload the page", err)
	}
	return in, nil
}

func readJSON[In any](r *http.Request) (in In, err error) {
	body, err := readBody(r)
	if err != nil {
		return in, err
	}
	return decodeJSON[In](body)
}

func newPostHandler[In any](handle func(context.Context, In) error) http.HandlerFunc {
	return newJSONHandler(func(r *http.Request) (none, error) {
		in, err := readJSON[In](r)
		if err == nil {
			err = handle(r.Context(), in)
		}
		return none{}, err
	})
}

var errNoTable = errors.New("this node is at no table; open or join one")

func (s *Server) handleAction(r *http.Request) (any, error) {
	active := s.currentTable()
	if active == nil {
		return nil, errNoTable
	}
	handle, known := active.page.listActions()[r.PathValue("action")]
	if !known {
		return nil, fmt.Errorf("this table has no action %.32q; reload the page", r.PathValue("action"))
	}
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	defer s.changed.NotifyAll()
	return handle(r.Context(), body)
}

// newCommandHandler returns a handler that submits, at the current table, the command that
// build makes of its request.
func (s *Server) newCommandHandler[In any](build func(In) game.Command) http.HandlerFunc {
	return newPostHandler(func(ctx context.Context, in In) error {
		active := s.currentTable()
		if active == nil {
			return errNoTable
		}
		return active.SubmitCommand(ctx, build(in))
	})
}

type guestAccessRequest struct {
	Open bool `json:"open"`
}

func (s *Server) setGuestAccess(_ context.Context, in guestAccessRequest) error {
	s.transitionMu.Lock()
	defer s.transitionMu.Unlock()
	if s.currentTable() == nil {
		return errNoTable
	}
	defer s.changed.NotifyAll()
	if err := s.guestListener.setEnabled(in.Open); err != nil {
		return err
	}
	// Access that GuestAddr enabled must not be restored, on every interface, in a run
	// without that address.
	return s.updatePersistentState(func(state *persistentState) { state.GuestAccessEnabled = in.Open && s.cfg.GuestAddr == "" })
}
