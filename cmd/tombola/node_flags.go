package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/multiformats/go-multiaddr"
	"github.com/spf13/pflag"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/p2p"
	"github.com/tombola-p2p/tombola/node/store"
)

// homeFlag is --home.
type homeFlag struct{ dir string }

func (h *homeFlag) register(flags *pflag.FlagSet) {
	flags.StringVar(&h.dir, "home", "", "the `directory` for this node's card and tables (default: tombola in your configuration directory)")
}

func (h *homeFlag) resolveHome() (store.Home, error) {
	if h.dir != "" {
		return store.NewHome(h.dir), nil
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return store.Home{}, fmt.Errorf("there is no default home directory (%w); give one with --home", err)
	}
	return store.NewHome(filepath.Join(config, "tombola")), nil
}

// addrsFlag is a multiaddr flag that can be repeated, or hold a list.
type addrsFlag []multiaddr.Multiaddr

func (a *addrsFlag) String() string { return "" }
func (a *addrsFlag) Type() string   { return "multiaddr" }

func (a *addrsFlag) Set(list string) error {
	for text := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		addr, err := multiaddr.NewMultiaddr(text)
		if err != nil {
			return errors.New("expected an address such as /ip4/192.168.1.20/tcp/4001 or /dns4/HOST/tcp/4001")
		}
		*a = append(*a, addr)
	}
	return nil
}

// logFlag is --log-level.
type logFlag struct{ level slog.Level }

func (l *logFlag) register(flags *pflag.FlagSet) {
	flags.TextVar(&l.level, "log-level", slog.LevelWarn, "the least `level` that is logged to standard error: debug, info, warn or error")
}

func (l *logFlag) newLogger() *slog.Logger {
	return slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: l.level}))
}

// netFlags are the flags of every command that uses the network.
type netFlags struct {
	homeFlag
	logFlag
	listen, announce, peers addrsFlag
	noMDNS, private         bool
	lookupTimeout           time.Duration
}

func (f *netFlags) register(flags *pflag.FlagSet) {
	f.homeFlag.register(flags)
	flags.Var(&f.peers, "peer", "a node to connect to, where multicast does not reach; repeatable")
	flags.Var(&f.listen, "listen", "where to listen; repeatable (default: every interface, on the same port as last time)")
	flags.Var(&f.announce, "announce", "a further address at which others reach this node, such as a published port")
	flags.BoolVar(&f.noMDNS, "no-mdns", false, "do not look for nodes by multicast")
	flags.BoolVar(&f.private, "private", false, "the table is private, with a secret from a prompt or "+secretVariable)
	flags.DurationVar(&f.lookupTimeout, "wait", 10*time.Second, "how long to look for the table")
	f.logFlag.register(flags)
}

// buildNodeConfig returns the configuration for the flags. With --private and no
// secret in the environment, it calls getSecret.
func (f *netFlags) buildNodeConfig(getSecret func() (p2p.Secret, error)) (node.Config, error) {
	cfg := node.Config{
		Games: catalog.Games(), Wait: f.lookupTimeout,
		Net: p2p.Config{Listen: f.listen, Announce: f.announce, Peers: f.peers, MDNS: !f.noMDNS, Log: f.newLogger()},
	}
	if f.lookupTimeout <= 0 {
		return cfg, usageErrorf("--wait is %v, expected more than 0, such as 30s", f.lookupTimeout)
	}
	err := wrapUsageError(cfg.Net.Validate())
	if err == nil {
		cfg.Home, err = f.resolveHome()
	}
	switch secretText := os.Getenv(secretVariable); {
	case err != nil:
	case secretText != "":
		cfg.Net.Secret, err = p2p.ParseSecret(secretText)
		if err != nil {
			err = usageErrorf("%s: %w", secretVariable, err)
		}
	case f.private:
		cfg.Net.Secret, err = getSecret()
	}
	return cfg, err
}

// buildObserverConfig returns the configuration of a read-only node. That dials any
// node that runs in the same home, so it needs none of that node's flags.
func (f *netFlags) buildObserverConfig(ctx context.Context) (node.Config, error) {
	cfg, err := f.buildNodeConfig(func() (p2p.Secret, error) { return promptSecret(ctx, true) })
	if err != nil {
		return cfg, err
	}
	cfg.Observer = true
	if addr, err := multiaddr.NewMultiaddr(cfg.Home.ReadListenAddr()); err == nil {
		cfg.Net.Peers = append(cfg.Net.Peers, addr)
	}
	// It listens nowhere, so it cannot take a port that TOMBOLA_LISTEN names.
	cfg.Net.MDNS = cfg.Net.MDNS && !discovery.IsLoopbackOnly(cfg.Net.Listen)
	cfg.Net.Listen, cfg.Net.Announce, cfg.Net.NoListen = nil, nil, true
	return cfg, nil
}
