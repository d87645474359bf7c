package main

import (
	"context"
	"crypto/ed25519"
	"encoding/binary"
	"flag"
	"os"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/jsonout"
	"github.com/tombola-p2p/tombola/cmd/tombola/internal/tui"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/node/p2p"
)

type baselineEvent struct {
	name string
	Seat int
}

func (m baselineEvent) EventName() string { return m.name }

// runBaselineNode is the main function of a process that reproduces a game's message pattern
// (one call, then answers from a majority) over the production gossipsub configuration. It
// signs, validates and stores nothing, so it measures the network cost alone. With -signed,
// each message has one signature, as in default gossipsub.
func runBaselineNode() {
	flags := flag.NewFlagSet("baseline", flag.ExitOnError)
	seat, seatCount, callCount := flags.Int("seat", 0, ""), flags.Int("seats", 0, ""), flags.Int("calls", 0, "")
	signed, key := flags.Bool("signed", false, ""), ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	cfg := p2p.Config{Listen: []multiaddr.Multiaddr{multiaddr.StringCast("/ip4/127.0.0.1/tcp/0")}}
	flags.Var((*addrsFlag)(&cfg.Peers), "peer", "")
	must.Succeed(flags.Parse(os.Args[1:]))
	ctx, out := context.Background(), jsonout.Printer{Out: os.Stdout}
	n, err := p2p.Start(ctx, cfg)
	must.Succeed(err)
	n.Discovery.SetSelf(discovery.Self{Nick: "baseline", Role: discovery.RolePlayer, Table: discovery.Listing{ID: discovery.TableID{1}}, Topic: "baseline"})
	must.Succeed(out.Print(time.Now(), tui.ListeningEvent{Addrs: n.Addrs()}))

	const messageBytes, signedBytes = 303, 303 - ed25519.SignatureSize
	received := make(chan []byte, 1<<16)
	must.Succeed(n.PubSub.RegisterTopicValidator("baseline", func(_ context.Context, _ peer.ID, m *pubsub.Message) bool {
		if *signed && m.ReceivedFrom != n.Host.ID() && !ed25519.Verify(key.Public().(ed25519.PublicKey), m.Data[:signedBytes], m.Data[signedBytes:]) {
			return false
		}
		received <- m.Data
		return true
	}, pubsub.WithValidatorInline(true)))
	topic, err := n.PubSub.Join("baseline")
	must.Succeed(err)
	peers, err := topic.EventHandler()
	must.Succeed(err)
	_, err = topic.Relay()
	must.Succeed(err)
	for range *seatCount - 1 {
		_, err := peers.NextPeerEvent(ctx)
		must.Succeed(err)
	}

	const kindReady, kindCall, kindAnswer = 0, 1, 2
	sendMessage := func(kind byte, number int) {
		data := make([]byte, messageBytes)
		data[0], data[1] = kind, byte(*seat)
		binary.BigEndian.PutUint32(data[2:], uint32(number))
		if *signed {
			copy(data[signedBytes:], ed25519.Sign(key, data[:signedBytes]))
		}
		must.Succeed(topic.Publish(ctx, data))
	}
	sendMessage(kindReady, 0)
	majority, readyCount, answerCountByCall := *seatCount/2+1, 0, map[int]int{}
	for data := range received {
		switch number := int(binary.BigEndian.Uint32(data[2:])); data[0] {
		case kindReady:
			if readyCount++; readyCount == *seatCount && *seat == 0 {
				must.Succeed(out.Print(time.Now(), baselineEvent{"begin", *seat}))
				sendMessage(kindCall, 1)
			}
		case kindCall:
			if (*seat+number*majority)%*seatCount < majority {
				sendMessage(kindAnswer, number)
			}
		case kindAnswer:
			if answerCountByCall[number]++; answerCountByCall[number] == majority && number == *callCount {
				must.Succeed(out.Print(time.Now(), baselineEvent{"verdict", *seat}))
			} else if answerCountByCall[number] == majority && *seat == 0 {
				sendMessage(kindCall, number+1)
			}
		}
	}
}
