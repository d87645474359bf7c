// Package metrics serves a node's Prometheus metrics and its health check.
package metrics

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/session"
)

// ErrListen is returned by [Serve] if it cannot listen on its address.
var ErrListen = errors.New("cannot listen")

// Serve serves /metrics and /healthz on addr until the returned server is closed. No
// metric contains a name, a ball or other data that a private table hides.
func Serve(addr string, n *node.Node) (*http.Server, error) {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("%w on %q (%w)", ErrListen, addr, err)
	}
	readStats := func() session.Stats {
		if s := n.LatestSession(); s != nil {
			return s.Stats()
		}
		return session.Stats{}
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(statsCollector(readStats), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	// readStats takes the session's lock, so the check times out if the node hangs.
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if readStats().Err != nil {
			http.Error(w, "stopped", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	server := &http.Server{Addr: listener.Addr().String(), Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	n.Log().Info("serving metrics", "url", "http://"+server.Addr+"/metrics")
	go server.Serve(listener) //nolint:errcheck // it ends only when it is closed
	return server, nil
}

type statsCollector func() session.Stats

var metricDefinitions = []struct {
	name, help string
	kind       prometheus.ValueType
	value      func(session.Stats) int
}{
	{"peers", "Other nodes on the table's topic.", prometheus.GaugeValue, func(s session.Stats) int { return s.PeerCount }},
	{"seats", "Seats that are taken.", prometheus.GaugeValue, func(s session.Stats) int { return s.SeatCount }},
	{"round", "The round that is being played.", prometheus.GaugeValue, func(s session.Stats) int { return s.Round }},
	{"convicted_seats", "Seats against which there is evidence.", prometheus.GaugeValue, func(s session.Stats) int { return s.ConvictedCount }},
	{"messages", "Messages that the table holds.", prometheus.GaugeValue, func(s session.Stats) int { return s.MessageCount }},
	{"messages_sent_total", "Messages that this seat has signed.", prometheus.CounterValue, func(s session.Stats) int { return s.SentCount }},
	{"messages_fetched_total", "Messages that came by catching up, not by gossip.", prometheus.CounterValue, func(s session.Stats) int { return s.FetchedCount }},
	{"messages_refused_total", "Messages that were malformed, badly signed or not of this table.", prometheus.CounterValue, func(s session.Stats) int { return s.RejectedCount }},
}

func (c statsCollector) Describe(out chan<- *prometheus.Desc) { prometheus.DescribeByCollect(c, out) }

func (c statsCollector) Collect(out chan<- prometheus.Metric) {
	stats := c()
	for _, s := range metricDefinitions {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("tombola_"+s.name, s.help, nil, nil), s.kind, float64(s.value(stats)))
	}
}
