package web

import (
	"context"
	"fmt"
	"math"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/cmd/tombola/internal/bingohost"
	"github.com/tombola-p2p/tombola/crypto/must"
	"github.com/tombola-p2p/tombola/discovery/netlab"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/bingo"
	"github.com/tombola-p2p/tombola/game/bingo/ticket"
)

// waitForBoards waits until each phone's last board satisfies isReady.
func waitForBoards(phones []*testPhone, isReady func(bingohost.Board) bool) {
	for _, phone := range phones {
		phone.waitUntil(func() bool { return isReady(must.Get(decodeJSON[bingohost.Board](phone.board))) })
	}
}

// requestShortRound starts a round that a few balls decide, since only its deal is measured.
func (server *testServer) requestShortRound(round int) {
	server.waitUntil(func(s bingoState) bool { return s.Hosting && s.NextRound == round })
	server.post("/api/game/start", startRequest{Round: round, Prizes: []bingo.Prize{{Pattern: ticket.Pattern{Name: "terno", NumbersInRow: 3}}}})
}

// finishRound calls the remaining balls, and waits until the phones have shown them.
func (server *testServer) finishRound(round int, phones []*testPhone) {
	server.callBallsUpTo(math.MaxInt)
	waitForBoards(phones, func(b bingohost.Board) bool { return b.Round == round && b.Cut.HasSecretKey })
	for _, phone := range phones {
		phone.CloseIdleConnections() // as the pause before the next round does
	}
}

// BenchmarkStartToFirstBall times a deal from the host's Start until all of 250 phones, with a
// strip each, show its first ball. One more guest is connected and asleep, so the seat waits
// for the whole commit window. All clients share one IP address, and run in this process.
func BenchmarkStartToFirstBall(b *testing.B) {
	for _, seatCount := range []int{1, 3} {
		b.Run(fmt.Sprint("seats=", seatCount), func(b *testing.B) {
			server := newHostServer(b, seatCount)
			for _, nick := range []string{"bob", "carol"}[:seatCount-1] {
				newTestServer(b, nick, server).post("/api/join", joinRequest{Table: "friday", Nick: nick})
			}
			server.waitForSnapshot(func(s game.Snapshot[*bingo.State]) bool { return s.HasRoster })
			var phones []*testPhone
			for index := range loadGuestCount {
				phones = append(phones, server.startPhone(fmt.Sprint("guest ", index), bingohost.MaxTicketsPerGuest))
			}
			go server.joinGuest("asleep", 1).openStream("/guest/state").readEvent("")
			go server.openStream("/api/state").readEvent("")
			var dealTimes, fetchTimes []time.Duration
			cutCount := 0
			for b.Loop() {
				round, startTime := len(dealTimes)+1, time.Now()
				server.requestShortRound(round)
				server.waitUntil(func(s bingoState) bool { return s.Round == round && s.Phase == bingo.PhasePlaying })
				server.callBall(round, 1)
				waitForBoards(phones, func(b bingohost.Board) bool { return b.Round == round && len(b.Balls) == 1 })
				dealTimes = append(dealTimes, time.Since(startTime))
				cutCount += server.controller().TakeSnapshot().Cut.PhoneCount
				server.finishRound(round, phones)
				fetchTimes = append(fetchTimes, timeRecordFetches(phones, round))
			}
			b.ReportMetric(0, "ns/op") // it would count the balls
			b.ReportMetric(computeMedianMilliseconds(dealTimes), "median-ms")
			b.ReportMetric(slices.Max(dealTimes).Seconds()*1000, "worst-ms")
			b.ReportMetric(computeMedianMilliseconds(fetchTimes), "records-ms")
			b.ReportMetric(100*float64(cutCount)/float64(len(phones)*len(dealTimes)), "phones-%")
		})
	}
}

// timeRecordFetches returns how long all phones take to fetch the record of round at once.
func timeRecordFetches(phones []*testPhone, round int) time.Duration {
	var fetching sync.WaitGroup
	startTime := time.Now()
	for _, phone := range phones {
		fetching.Go(func() {
			phone.requireStatus("GET", fmt.Sprint(recordPathPrefix, round), nil, http.StatusOK, `"secret"`)
			phone.CloseIdleConnections()
		})
	}
	fetching.Wait()
	return time.Since(startTime)
}

func computeMedianMilliseconds(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

// BenchmarkLossyCut counts the redeals of 60 phones on a network that drops 5% of the frames,
// and delays each by a random time up to a limit, in both directions.
func BenchmarkLossyCut(b *testing.B) {
	for _, jitter := range []time.Duration{100 * time.Millisecond, 200 * time.Millisecond} {
		b.Run(fmt.Sprint("jitter=", jitter), func(b *testing.B) {
			server, lab := newHostServer(b, 1), netlab.New(b)
			lab.SetJitter(time.Nanosecond) // the first delay rewires the links, which would break connections
			phones := server.startPhonesInLab(lab, 60)
			lab.SetJitter(jitter)
			lab.SetLoss(5)
			var dealTimes []time.Duration
			redealtCount, cutCount := 0, 0
			for b.Loop() {
				round, startTime := len(dealTimes)+1, time.Now()
				server.requestShortRound(round)
				server.waitUntil(func(s bingoState) bool { return s.Round == round && (s.Phase == bingo.PhasePlaying || s.Cut.IsRollDue) })
				dealTimes = append(dealTimes, time.Since(startTime))
				cut := server.controller().TakeSnapshot().Cut
				redealtCount, cutCount = redealtCount+min(cut.RedealCount, 1), cutCount+cut.PhoneCount
				if cut.IsRollDue {
					server.post("/api/game/cut", cutRequest{cut.Code, "12345612"})
					server.requireCut(round, "dice", 0, cut.RedealCount)
				}
				for _, guest := range server.controller().Directory().ListExcludedGuests() { // so that each round has all phones
					server.post("/api/game/include", guestRequest{Name: guest.Key})
				}
				server.finishRound(round, phones)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(redealtCount), "redealt")
			b.ReportMetric(100*float64(cutCount)/float64(len(phones)*len(dealTimes)), "phones-%")
			b.ReportMetric(computeMedianMilliseconds(dealTimes), "median-ms")
			b.ReportMetric(slices.Max(dealTimes).Seconds()*1000, "worst-ms")
		})
	}
}

// startPhonesInLab serves the guests' routes on one host of lab, and connects phones from another.
func (server *testServer) startPhonesInLab(lab *netlab.Lab, phoneCount int) (phones []*testPhone) {
	lan := lab.AddNetwork()
	laptop, room := lab.AddHost(lan), lab.AddHost(lan)
	var listener net.Listener
	if err := laptop.Run(func() (err error) {
		listener, err = listen(laptop.IP()+":0", 0)
		return err
	}); err != nil {
		server.t.Fatal(err)
	}
	guestServer := serve(listener, server.guestListener.handler, (&connLimiter{}).trackConnState)
	server.t.Cleanup(func() { guestServer.Close() })
	dial := func(ctx context.Context, network, addr string) (conn net.Conn, err error) {
		err = room.Run(func() (err error) {
			conn, err = (&net.Dialer{}).DialContext(ctx, network, addr)
			return err
		})
		return conn, err
	}
	for index := range phoneCount {
		name, c := fmt.Sprint("guest ", index), newClient(server.t, "http://"+listener.Addr().String())
		c.Transport = &http.Transport{DialContext: dial}
		c.post("/guest/join", guestRequest{name, bingohost.MaxTicketsPerGuest})
		phones = append(phones, startTestPhone(c, name))
	}
	return phones
}
