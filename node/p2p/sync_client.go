package p2p

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"

	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/session"
)

// SyncProtocol is the stream protocol that carries a [session.SyncCall].
const SyncProtocol protocol.ID = "/tombola/1/catch-up"

// RunSyncCall runs call against a connected peer, up to and including its Finish.
func (n *Network) RunSyncCall(ctx context.Context, id peer.ID, call *session.SyncCall) {
	err := n.runSyncStream(ctx, id, call)
	if os.IsTimeout(err) || errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w: %w", session.ErrSyncTimeout, err)
	}
	call.Finish(err)
}

func (n *Network) runSyncStream(ctx context.Context, id peer.ID, call *session.SyncCall) error {
	openCtx, cancel := context.WithTimeout(network.WithNoDial(ctx, "discovery dials"), session.FrameTimeout)
	defer cancel()
	stream, err := n.Host.NewStream(openCtx, id, SyncProtocol)
	if err != nil {
		return err
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.Reset() })()
	return requestSync(newFramedStream(stream), call)
}

func requestSync(stream *framedStream, call *session.SyncCall) error {
	if err := stream.sendValue(call.Request); err != nil {
		return err
	}
	response, err := stream.receiveValue[session.SyncResponse]()
	if err != nil {
		return err
	}
	requestedIDs, err := call.HandleResponse(response)
	if err != nil || len(requestedIDs) == 0 {
		return err
	}
	if err := stream.sendValue(requestedIDs); err != nil {
		return err
	}
	for call.IsAwaitingMessages() {
		encoded, err := stream.readFrame(wire.MaxMessageBytes)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		if err := call.HandleMessage(encoded); err != nil {
			return err
		}
	}
	return nil
}
