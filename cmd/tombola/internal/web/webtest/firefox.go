package webtest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/discovery/netlab"
)

// firefoxPreferences disable name resolution and each feature that uses the network by itself.
var firefoxPreferences = map[string]any{
	"network.dns.disabled":                            true,
	"network.trr.mode":                                5, // no DNS over HTTPS
	"network.proxy.type":                              0,
	"network.captive-portal-service.enabled":          false,
	"network.connectivity-service.enabled":            false,
	"network.dns.disablePrefetch":                     true,
	"network.prefetch-next":                           false,
	"network.http.speculative-parallel-limit":         0,
	"app.normandy.enabled":                            false,
	"app.update.disabledForTesting":                   true,
	"browser.newtabpage.enabled":                      false,
	"browser.newtab.preload":                          false,
	"browser.region.network.url":                      "",
	"browser.region.update.enabled":                   false,
	"browser.safebrowsing.blockedURIs.enabled":        false,
	"browser.safebrowsing.downloads.enabled":          false,
	"browser.safebrowsing.malware.enabled":            false,
	"browser.safebrowsing.phishing.enabled":           false,
	"browser.safebrowsing.update.enabled":             false,
	"browser.search.update":                           false,
	"browser.startup.page":                            0,
	"browser.topsites.contile.enabled":                false,
	"datareporting.healthreport.uploadEnabled":        false,
	"datareporting.policy.dataSubmissionEnabled":      false,
	"datareporting.usage.uploadEnabled":               false,
	"dom.push.connection.enabled":                     false,
	"dom.security.https_first":                        false,
	"extensions.blocklist.enabled":                    false,
	"extensions.getAddons.cache.enabled":              false,
	"extensions.systemAddon.update.enabled":           false,
	"extensions.update.enabled":                       false,
	"geo.provider.network.url":                        "",
	"identity.fxaccounts.enabled":                     false,
	"media.gmp-manager.updateEnabled":                 false,
	"messaging-system.rsexperimentloader.enabled":     false,
	"security.OCSP.enabled":                           0,
	"security.remote_settings.crlite_filters.enabled": false,
	"security.remote_settings.intermediates.enabled":  false,
	"services.settings.server":                        "data:,#remote-settings-dummy/v1",
	"toolkit.telemetry.enabled":                       false,
	"toolkit.telemetry.unified":                       false,
	"dom.ipc.processPrelaunch.enabled":                false, // idle processes only cost time
}

func startFirefox(t testing.TB, path string, host *netlab.Host) *Browser {
	t.Helper()
	profileDirectory := t.TempDir()
	var preferences []byte
	for name, value := range firefoxPreferences {
		preferences = fmt.Appendf(preferences, "user_pref(%q, %#v);\n", name, value)
	}
	if err := os.WriteFile(filepath.Join(profileDirectory, "user.js"), preferences, 0o600); err != nil {
		t.Fatal(err)
	}

	newCommand, runInHost := exec.CommandContext, func(f func() error) error { return f() }
	if host != nil {
		newCommand, runInHost = host.Command, host.Run
	}
	cmd := newCommand(context.Background(), path, "--headless", "--no-remote", "--profile", profileDirectory,
		"--remote-debugging-port", "0", "--remote-allow-origins", bidiOrigin)
	cmd.Env = append(os.Environ(), "HOME="+profileDirectory, "MOZ_CRASHREPORTER_DISABLE=1", "MOZ_REMOTE_SETTINGS_DEVTOOLS=1")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // its child processes then exit
		_ = cmd.Wait()
	})

	// Firefox writes its port to the profile once it listens.
	var server struct {
		Port int `json:"ws_port"`
	}
	err := pollUntil(func() (bool, error) {
		data, _ := os.ReadFile(filepath.Join(profileDirectory, "WebDriverBiDiServer.json"))
		return json.Unmarshal(data, &server) == nil, nil
	})
	if err != nil {
		t.Fatalf("waiting for Firefox to listen: %v", err)
	}
	var conn net.Conn
	if err := runInHost(func() (err error) {
		conn, err = net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(server.Port))
		return err
	}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })

	browser := &firefoxBrowser{}
	browser.bidiClient, err = newBidiClient(conn, browser.handleLogEntry)
	if err == nil {
		err = errors.Join(browser.call("session.new", bidiParams{"capabilities": bidiParams{}}, nil),
			browser.call("session.subscribe", bidiParams{"events": []string{"log.entryAdded"}}, nil))
	}
	if err != nil {
		t.Fatal(err)
	}
	return &Browser{t, browser.openTab}
}

// pollUntil calls isDone until it returns true or an error, for up to waitTimeout.
func pollUntil(isDone func() (bool, error)) error {
	for deadline := time.Now().Add(waitTimeout); time.Now().Before(deadline); time.Sleep(pollInterval) {
		if done, err := isDone(); done || err != nil {
			return err
		}
	}
	return fmt.Errorf("timeout after %v", waitTimeout)
}

type firefoxBrowser struct {
	*bidiClient
	errorReportersByContext sync.Map // string to func(string)
}

func (b *firefoxBrowser) handleLogEntry(event bidiMessage) {
	var entry struct {
		Type, Level, Text string
		Source            struct{ Context string }
	}
	if json.Unmarshal(event.Params, &entry) != nil || entry.Type != "javascript" || entry.Level != "error" {
		return
	}
	if reportError, ok := b.errorReportersByContext.Load(entry.Source.Context); ok {
		reportError.(func(string))(entry.Text)
	}
}

type firefoxTab struct {
	browser              *firefoxBrowser
	UserContext, Context string
	isSibling            bool // another tab owns UserContext
}

func (b *firefoxBrowser) openTab(reportError func(string)) (tabDriver, error) {
	tab := &firefoxTab{browser: b}
	if err := b.call("browser.createUserContext", bidiParams{}, tab); err != nil {
		return nil, err
	}
	return tab, tab.openWindow(reportError)
}

func (f *firefoxTab) openSibling(reportError func(string)) (tabDriver, error) {
	tab := &firefoxTab{browser: f.browser, UserContext: f.UserContext, isSibling: true}
	return tab, tab.openWindow(reportError)
}

// openWindow gives the tab a window of its own, which keeps the page visible, as it is on a phone.
func (f *firefoxTab) openWindow(reportError func(string)) error {
	err := f.browser.call("browsingContext.create", bidiParams{"type": "window", "userContext": f.UserContext}, f)
	f.browser.errorReportersByContext.Store(f.Context, reportError)
	return err
}

func (f *firefoxTab) call(method string, params bidiParams, result any) error {
	params["context"] = f.Context
	return f.browser.call(method, params, result)
}

// A remoteValue is a string or a reference to a DOM node.
type remoteValue struct {
	Value    json.RawMessage
	SharedID string
}

func (f *firefoxTab) evaluateRemote(expression string) (remoteValue, error) {
	var reply struct {
		Result           remoteValue
		ExceptionDetails *struct{ Text string }
	}
	params := bidiParams{"expression": expression, "target": bidiParams{"context": f.Context}, "awaitPromise": true}
	err := f.browser.call("script.evaluate", params, &reply)
	if err == nil && reply.ExceptionDetails != nil {
		err = errors.New(reply.ExceptionDetails.Text)
	}
	return reply.Result, err
}

func (f *firefoxTab) evaluate(expression string, result any) error {
	remote, err := f.evaluateRemote("Promise.resolve((" + expression + "\n)).then(value => JSON.stringify(value ?? null))")
	if err != nil {
		return err
	}
	var text string
	if err := json.Unmarshal(remote.Value, &text); err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), result)
}

func (f *firefoxTab) waitUntil(expression string) error {
	return pollUntil(func() (isTrue bool, err error) {
		err = f.evaluate(expression, &isTrue)
		return isTrue, err
	})
}

func (f *firefoxTab) navigate(url string) error {
	return f.call("browsingContext.navigate", bidiParams{"url": url, "wait": "complete"}, nil)
}

func (f *firefoxTab) reload() error {
	return f.call("browsingContext.reload", bidiParams{"wait": "complete"}, nil)
}

func (f *firefoxTab) setViewport(viewport Viewport) error {
	return f.call("browsingContext.setViewport", bidiParams{"viewport": bidiParams{"width": viewport.Width, "height": viewport.Height}}, nil)
}

func (f *firefoxTab) uploadFile(selector, path string) error {
	input, err := f.evaluateRemote(buildQueryExpression(selector))
	if err != nil {
		return err
	}
	return f.call("input.setFiles", bidiParams{"element": bidiParams{"sharedId": input.SharedID}, "files": []string{path}}, nil)
}

func (f *firefoxTab) takeScreenshot() ([]byte, error) {
	var screenshot struct{ Data []byte }
	err := f.call("browsingContext.captureScreenshot", bidiParams{"origin": "document"}, &screenshot)
	return screenshot.Data, err
}

func (f *firefoxTab) close() {
	f.browser.errorReportersByContext.Delete(f.Context)
	if f.isSibling {
		_ = f.call("browsingContext.close", bidiParams{}, nil)
		return
	}
	_ = f.browser.call("browser.removeUserContext", bidiParams{"userContext": f.UserContext}, nil) // the process ends with the test anyway
}
