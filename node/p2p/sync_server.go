package p2p

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"

	"github.com/libp2p/go-libp2p/core/network"

	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/node/session"
)

// A SyncServer routes a node's inbound sync streams to its sessions.
type SyncServer struct {
	network *Network
	logger  *slog.Logger

	mu           sync.Mutex
	handlers     map[game.Hash]session.Handler // by table ID
	streamCounts map[session.PeerID]int
}

// ServeSync starts to accept [SyncProtocol] streams.
func (n *Network) ServeSync(logger *slog.Logger) *SyncServer {
	server := &SyncServer{network: n, logger: logger, handlers: map[game.Hash]session.Handler{}, streamCounts: map[session.PeerID]int{}}
	n.Host.SetStreamHandler(SyncProtocol, server.handleStream)
	return server
}

// setHandler routes the requests for tableID to handler. A nil handler removes the route.
func (s *SyncServer) setHandler(tableID game.Hash, handler session.Handler) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if handler == nil {
		delete(s.handlers, tableID)
	} else {
		s.handlers[tableID] = handler
	}
}

func (s *SyncServer) acquireStream(from session.PeerID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch count := s.streamCounts[from]; {
	case count >= maxSyncStreamsPerPeer:
		return fmt.Errorf("peer has %d sync streams open, which is the limit", count)
	case count == 0 && len(s.streamCounts) >= maxSyncClients:
		return fmt.Errorf("%d peers have sync streams open, which is the limit", maxSyncClients)
	}
	s.streamCounts[from]++
	return nil
}

func (s *SyncServer) releaseStream(from session.PeerID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.streamCounts[from]--
	if s.streamCounts[from] == 0 {
		delete(s.streamCounts, from)
	}
}

func (s *SyncServer) handleStream(stream network.Stream) {
	remote := stream.Conn().RemotePeer()
	from := session.PeerID(remote)
	err := s.acquireStream(from)
	if err == nil {
		defer s.releaseStream(from)
		err = s.serveRequest(newFramedStream(stream), from)
	}
	if err != nil {
		s.logger.Debug("serving a sync failed", "peer", remote, "err", err)
		_ = stream.Reset()
		return
	}
	stream.Close()
}

func (s *SyncServer) serveRequest(stream *framedStream, from session.PeerID) error {
	request, err := stream.receiveValue[session.SyncRequest]()
	if err != nil {
		return err
	}
	s.mu.Lock()
	handler := s.handlers[request.TableID]
	s.mu.Unlock()
	if handler == nil {
		return fmt.Errorf("no session for table %v", request.TableID)
	}
	if err := handler.HandleSyncRequest(from, request, stream.sendValue[session.SyncResponse]); err != nil {
		return err
	}
	requestedIDs, err := stream.receiveValue[session.IDList]()
	if errors.Is(err, io.EOF) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := handler.HandleMessageRequest(requestedIDs, stream.writeFrame); err != nil {
		return err
	}
	return stream.writer.Flush()
}
