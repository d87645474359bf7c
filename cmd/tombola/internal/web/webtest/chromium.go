package webtest

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/tombola-p2p/tombola/discovery/netlab"
)

// resolverRules disable name resolution. They apply to IP addresses too, so loopback and
// the ranges of test networks are excluded.
const resolverRules = "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE 10.*, EXCLUDE 192.168.*, EXCLUDE 192.0.2.*"

func startChromium(t testing.TB, path string, host *netlab.Host) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.Flag("host-resolver-rules", resolverRules), chromedp.Flag("no-proxy-server", true), chromedp.WSURLReadTimeout(waitTimeout))
	if host != nil {
		// chromedp talks through a pipe, which crosses namespaces.
		options = append(options, chromedp.ModifyCmdFunc(func(cmd *exec.Cmd) {
			inHost := host.Command(context.Background(), cmd.Path, cmd.Args[1:]...)
			cmd.Path, cmd.Args, cmd.SysProcAttr = inHost.Path, inHost.Args, inHost.SysProcAttr
		}))
	}
	allocator, cancelAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, cancel := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		cancel()
		cancelAllocator()
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatal(err)
	}
	return &Browser{t, func(reportError func(string)) (tabDriver, error) {
		return openChromiumTab(ctx, reportError, chromedp.WithNewBrowserContext())
	}}
}

type chromiumTab struct {
	ctx         context.Context
	cancel      context.CancelFunc
	consoleDone chan struct{}
}

func openChromiumTab(parentCtx context.Context, reportError func(string), options ...chromedp.ContextOption) (tabDriver, error) {
	ctx, cancel := chromedp.NewContext(parentCtx, options...)
	if err := chromedp.Do(ctx); err != nil {
		cancel()
		return nil, err
	}
	tab := &chromiumTab{ctx, cancel, make(chan struct{})}
	console := chromedp.Console(ctx)
	go func() {
		defer close(tab.consoleDone)
		for message, err := range console {
			if err != nil {
				return
			}
			if message.IsException() || (message.Source == "security" && message.Type == "error") {
				reportError(fmt.Sprint(message))
			}
		}
	}()
	return tab, nil
}

func (c *chromiumTab) openSibling(reportError func(string)) (tabDriver, error) {
	return openChromiumTab(c.ctx, reportError)
}

func (c *chromiumTab) run[T any](action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(c.ctx, waitTimeout+10*time.Second)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func dropResult[T any](_ T, err error) error { return err }

func (c *chromiumTab) evaluate(expression string, result any) error {
	value, err := c.run(chromedp.Evaluate[json.RawMessage](expression, chromedp.EvalAwaitPromise))
	if err != nil || len(value) == 0 {
		return err
	}
	return json.Unmarshal(value, result)
}

func (c *chromiumTab) waitUntil(expression string) error {
	return pollUntil(func() (bool, error) {
		_, err := c.run(chromedp.Poll[bool](expression, chromedp.WithPollingInterval(pollInterval), chromedp.WithPollingTimeout(waitTimeout)))
		// Just after a load, chromedp may still have the previous page's execution context.
		if err != nil && strings.Contains(err.Error(), "Cannot find context with specified id") {
			return false, nil
		}
		return true, err
	})
}

func (c *chromiumTab) navigate(url string) error { return dropResult(c.run(chromedp.Navigate(url))) }

func (c *chromiumTab) reload() error { return dropResult(c.run(chromedp.Reload())) }

func (c *chromiumTab) setViewport(viewport Viewport) error {
	return dropResult(c.run(chromedp.EmulateViewport(viewport.Width, viewport.Height)))
}

func (c *chromiumTab) uploadFile(selector, path string) error {
	return dropResult(c.run(chromedp.SetUploadFiles(chromedp.CSS(selector), []string{path})))
}

func (c *chromiumTab) takeScreenshot() ([]byte, error) {
	if _, err := chromedp.Call(c.ctx, page.BringToFront, struct{}{}); err != nil {
		return nil, err
	}
	return c.run(chromedp.FullScreenshot(100))
}

func (c *chromiumTab) close() {
	c.cancel()
	<-c.consoleDone
}

// runAction returns the result of action in a Chromium tab, or fails the test with description.
func runAction[T any](tab *Tab, description string, action chromedp.Action[T]) T {
	tab.t.Helper()
	driver, isChromium := tab.driver.(*chromiumTab)
	if !isChromium {
		tab.t.Fatalf("%s requires Chromium", description)
	}
	value, err := driver.run(action)
	tab.requireNoError(description, err)
	return value
}

// PressKeys sends real key presses; package kb of chromedp names the special ones.
func (tab *Tab) PressKeys(keys string) {
	tab.t.Helper()
	runAction(tab, "pressing keys", chromedp.KeyEvent(keys))
}

// PrintPDF prints the page; the dimensions of paper are in inches.
func (tab *Tab) PrintPDF(paper chromedp.PaperSize) []byte {
	tab.t.Helper()
	return runAction(tab, "printing", chromedp.PrintToPDF(chromedp.PDFPaper(paper)))
}

// ThrottleCPU slows the page's main thread down by factor.
func (tab *Tab) ThrottleCPU(factor float64) {
	tab.t.Helper()
	runAction(tab, "throttling the CPU", func(ctx context.Context, _ *chromedp.Target) (cdp.Empty, error) {
		return chromedp.Call(ctx, emulation.SetCPUThrottlingRate, emulation.SetCPUThrottlingRateParams{Rate: factor})
	})
}
