package p2p

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"log/slog"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/host"

	"github.com/tombola-p2p/tombola/discovery"
)

// newGossipSub starts gossipsub with message signing disabled: every payload is
// already signed by its author, and a second signature doubles the cost.
func newGossipSub(ctx context.Context, h host.Host, mesh *discovery.Mesh) (*pubsub.PubSub, error) {
	// With flood publishing, an author sends to all its neighbours directly, so the
	// mesh carries mostly duplicates and can be small.
	params := pubsub.DefaultGossipSubParams()
	params.D, params.Dlo, params.Dhi, params.Dscore, params.Dout = 3, 2, 4, 2, 0
	// Table sync also recovers lost messages, so IHAVE gossip can go to few peers.
	params.Dlazy, params.GossipFactor = 3, 0
	// In a mesh this small, the default one-minute backoff can leave a node with no link.
	params.PruneBackoff, params.UnsubscribeBackoff, params.GraftFloodThreshold = 5*time.Second, time.Second, time.Second
	// IDONTWANT saves bandwidth only for large messages.
	params.IDontWantMessageThreshold = 64 << 10
	return pubsub.NewGossipSub(ctx, h,
		pubsub.WithGossipSubParams(params),
		pubsub.WithFloodPublish(true),
		pubsub.WithMessageSignaturePolicy(pubsub.StrictNoSign),
		pubsub.WithNoAuthor(),
		pubsub.WithMessageIdFn(computeMessageID),
		pubsub.WithSeenMessagesTTL(seenMessageTTL),
		pubsub.WithMaxMessageSize(maxMessageBytes+maxEnvelopeBytes),
		pubsub.WithPeerOutboundQueueSize(gossipQueueSize),
		pubsub.WithValidateQueueSize(gossipQueueSize),
		pubsub.WithValidateThrottle(gossipQueueSize),
		pubsub.WithAppSpecificRpcInspector(newInboundLimiter(h.Network()).inspectRPC),
		pubsub.WithRawTracer(mesh),
		// Any peer can trigger gossipsub's warnings, so they must not reach the terminal.
		pubsub.WithLogger(slog.New(slog.DiscardHandler)),
	)
}

// computeMessageID hashes a message's topic and data.
func computeMessageID(m *pb.Message) string {
	h := sha256.New()
	h.Write(binary.AppendUvarint(nil, uint64(len(m.GetTopic()))))
	h.Write([]byte(m.GetTopic()))
	h.Write(m.GetData())
	return string(h.Sum(nil)[:16]) // truncated, because two caches hold every ID
}
