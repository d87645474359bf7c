package web

import (
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/discovery/notify"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/store"
)

// Errors of the addresses in a [Config].
var (
	ErrOperatorListen  = errors.New("the operator's page cannot listen")
	ErrGuestListen     = errors.New("the guests' page cannot listen")
	ErrInvalidGuestURL = errors.New("invalid guest URL")
)

// Config configures a [Server].
type Config struct {
	Node        *node.Node
	Games       game.Catalog
	SeatOptions node.SeatOptions
	Auto        bool // the seat plays by itself
	HostCheat   HostCheat

	// Addr is the operator's HOST:PORT. Port 0 is the one used last, if it is
	// free, so that open pages find a restarted node.
	Addr string
	// GuestAddr, if set, enables guest access on that address from the start. Otherwise
	// the operator enables it, on every interface.
	GuestAddr string
	// GuestURL, if set, is the URL that guests use, such as that of a published port.
	GuestURL string
	// RelayAddr, if set, is the guest address of the seat to which a watcher relays its guests.
	RelayAddr string

	// FormDefaults are the initial values of the lobby's form, by field name.
	FormDefaults map[string]string
	// LoadTableOptions returns the options to which the lobby's form is applied. It is
	// called for each new table, because some options come from files that may change.
	LoadTableOptions func() (catalog.TableOptions, error)
}

// A HostCheat makes the seat at a bingo table cheat its guests. It is nil for an honest seat.
type HostCheat func(tableID game.Hash) bingohost.Middleware

// persistentState is the server state that survives a restart.
type persistentState struct {
	Token              string    `cbor:"1,keyasint"`
	Port               int       `cbor:"2,keyasint"`
	GuestPort          int       `cbor:"3,keyasint"`
	Nick               string    `cbor:"4,keyasint"` // as last typed in the lobby
	Table              game.Hash `cbor:"5,keyasint"` // that the node is at
	GuestAccessEnabled bool      `cbor:"6,keyasint"` // at that table
}

func newStateFile(home store.Home) store.VersionedFile[persistentState] {
	return store.VersionedFile[persistentState]{Home: home, Name: "web.cbor", Version: 1}
}

// A Server is the pages of one node.
type Server struct {
	cfg            Config
	stateFile      store.VersionedFile[persistentState]
	tableListCache store.TableListCache
	token          string
	addr           *net.TCPAddr
	operator       *http.Server
	guestListener  *guestListener
	relay          atomic.Pointer[guestRelay] // nil unless the operator has named a seat
	changed        notify.Notifier

	transitionMu sync.Mutex // held while the node enters or leaves a table

	mu              sync.Mutex
	persistentState persistentState
	activeTable     *activeTable // nil in the lobby
}

// Start serves the pages until Close.
func Start(cfg Config) (_ *Server, err error) {
	s := &Server{cfg: cfg, stateFile: newStateFile(cfg.Node.Home()), tableListCache: store.TableListCache{Home: cfg.Node.Home()}}
	s.persistentState, err = s.stateFile.Read()
	if err != nil {
		return nil, err
	}
	if err := s.replaceRelay(cfg.RelayAddr); err != nil {
		return nil, err
	}
	s.token = s.persistentState.Token
	if s.token == "" {
		s.token = rand.Text()
	}
	listener, err := listen(cfg.Addr, s.persistentState.Port)
	if err != nil {
		return nil, fmt.Errorf("%w (%w)", ErrOperatorListen, err)
	}
	s.addr = listener.Addr().(*net.TCPAddr)
	s.guestListener, err = newGuestListener(cfg, s.persistentState.GuestPort, s.newGuestMux())
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	s.operator = serve(listener, withSecurityChecks(s.isAllowedHost, s.withToken(s.newOperatorMux())), nil)
	if err := s.updatePersistentState(func(state *persistentState) {
		state.Token, state.Port, state.GuestPort = s.token, s.addr.Port, s.guestListener.port
	}); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// listen binds addr. For port 0 it tries lastPort first. An unspecified host binds IPv4
// only: the pages publish only IPv4 addresses, and an IPv6 address may be reachable from
// the internet.
func listen(addr string, lastPort int) (net.Listener, error) {
	host, port, _ := net.SplitHostPort(addr)
	network := "tcp"
	if host == "" || host == "0.0.0.0" {
		network = "tcp4"
	}
	if port == "0" {
		if l, err := net.Listen(network, net.JoinHostPort(host, strconv.Itoa(lastPort))); err == nil {
			return l, nil
		}
	}
	return net.Listen(network, addr)
}

func serve(l net.Listener, h http.Handler, onConn func(net.Conn, http.ConnState)) *http.Server {
	server := &http.Server{
		Handler: h, ConnState: onConn, ReadHeaderTimeout: readTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), // or a guest could write to the terminal
	}
	go server.Serve(l) //nolint:errcheck // it ends only when it is closed
	return server
}

func (s *Server) updatePersistentState(change func(*persistentState)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.persistentState)
	return s.stateFile.Write(s.persistentState)
}

// URL returns the operator's address, with its token.
func (s *Server) URL() string {
	host := s.addr.IP.String()
	if s.addr.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, strconv.Itoa(s.addr.Port)) + "/?token=" + s.token
}

// Exposed reports whether the operator's page listens beyond loopback.
func (s *Server) Exposed() bool { return !s.addr.IP.IsLoopback() }

// GuestURL returns the guests' address, which is on loopback while guest access is disabled.
func (s *Server) GuestURL() string { return s.guestListener.buildState().URLs[0] }

// Close stops serving. It leaves the node at its table.
func (s *Server) Close() error {
	err := errors.Join(s.operator.Close(), s.guestListener.close(), s.replaceRelay(""))
	if active := s.currentTable(); active != nil {
		active.stop()
		if active.hasLostSeat() {
			err = errors.Join(err, s.forgetCurrentTable())
		}
	}
	return err
}
