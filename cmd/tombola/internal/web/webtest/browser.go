// Package webtest drives the pages in headless Chromium or Firefox.
//
// Every method waits for the elements that it needs, and fails the test on an error. An
// uncaught exception in a page also fails the test, as does, in Chromium, a content security
// policy violation. The methods in this file work with both engines, and the others with Chromium.
package webtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/tombola-p2p/tombola/discovery/netlab"
)

// waitTimeout bounds every wait. It is long because only a failing test reaches it.
const waitTimeout = 90 * time.Second

const pollInterval = 15 * time.Millisecond

// A Viewport is a window size, in CSS pixels.
type Viewport struct{ Width, Height int64 }

// Common viewports.
var (
	Phone     = Viewport{375, 740}
	TallPhone = Viewport{390, 844}
	Laptop    = Viewport{1366, 768}
	Projector = Viewport{1280, 720}
)

// An Engine is a kind of browser, named after its executable.
type Engine string

// The engines.
const (
	Chromium Engine = "chromium"
	Firefox  Engine = "firefox-esr"
)

// Engines lists every engine.
var Engines = []Engine{Chromium, Firefox}

// A Browser is a browser process, which is stopped when the test ends.
type Browser struct {
	t          testing.TB
	openDriver func(reportError func(message string)) (tabDriver, error)
}

// A tabDriver has the operations of a tab that differ between engines.
type tabDriver interface {
	evaluate(expression string, result any) error
	waitUntil(expression string) error
	navigate(url string) error
	reload() error
	setViewport(viewport Viewport) error
	uploadFile(selector, path string) error
	takeScreenshot() ([]byte, error)
	openSibling(reportError func(message string)) (tabDriver, error)
	close()
}

// RequireProgram returns the path of an executable. If it is not installed, the test is skipped,
// or fails if the environment variable CI is set.
func RequireProgram(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "" {
		t.Skipf("%s is not installed", name)
	} else if err != nil {
		t.Fatal(err)
	}
	return path
}

// StartBrowser starts Chromium in the test's network namespace.
func StartBrowser(t testing.TB) *Browser {
	t.Helper()
	return StartEngine(t, Chromium, nil)
}

// StartEngine starts a browser in host, or in the test's network namespace if host is nil. It
// resolves no names, so it reaches only the IP addresses that the test opens.
func StartEngine(t testing.TB, engine Engine, host *netlab.Host) *Browser {
	t.Helper()
	start := map[Engine]func(testing.TB, string, *netlab.Host) *Browser{Chromium: startChromium, Firefox: startFirefox}[engine]
	return start(t, RequireProgram(t, string(engine)), host)
}

// WithTest returns b for a subtest, which then owns the tabs that it opens.
func (b *Browser) WithTest(t testing.TB) *Browser { return &Browser{t, b.openDriver} }

// A Tab is a page in its own browser context, with separate cookies and storage.
type Tab struct {
	t      testing.TB
	driver tabDriver
	close  func()
}

// OpenTab loads url in a new Tab.
func (b *Browser) OpenTab(url string, viewport Viewport) *Tab {
	b.t.Helper()
	driver, err := b.openDriver(func(message string) {
		b.t.Errorf("page %s logged an exception or a security error: %s", url, message)
	})
	if err != nil {
		b.t.Fatal(err)
	}
	tab := &Tab{b.t, driver, sync.OnceFunc(driver.close)}
	b.t.Cleanup(tab.Close)
	tab.SetViewport(viewport)
	tab.Navigate(url)
	return tab
}

// OpenSibling loads url in a new Tab that shares the cookies and storage of tab.
func (tab *Tab) OpenSibling(url string, viewport Viewport) *Tab {
	tab.t.Helper()
	return (&Browser{tab.t, tab.driver.openSibling}).OpenTab(url, viewport)
}

// Close closes the tab, and discards its cookies and storage.
func (tab *Tab) Close() { tab.close() }

// requireNoError fails the test, with description and the text of the page, if err is not nil.
func (tab *Tab) requireNoError(description string, err error) {
	tab.t.Helper()
	if err != nil {
		var text string
		_ = tab.driver.evaluate("document.body.innerText", &text)
		tab.t.Fatalf("%s: %v\npage text:\n%.2000s", description, err, text)
	}
}

// Eval returns the value of a JavaScript expression.
func Eval[T any](tab *Tab, expression string) (value T) {
	tab.t.Helper()
	tab.requireNoError(expression, tab.driver.evaluate(expression, &value))
	return value
}

// Navigate loads url.
func (tab *Tab) Navigate(url string) {
	tab.t.Helper()
	tab.requireNoError("opening "+url, tab.driver.navigate(url))
}

// Reload loads the page again.
func (tab *Tab) Reload() {
	tab.t.Helper()
	tab.requireNoError("reloading", tab.driver.reload())
}

// SetViewport resizes the window.
func (tab *Tab) SetViewport(viewport Viewport) {
	tab.t.Helper()
	tab.requireNoError("resizing", tab.driver.setViewport(viewport))
}

// WaitUntil waits for a JavaScript expression to be true.
func (tab *Tab) WaitUntil(expression string) {
	tab.t.Helper()
	tab.requireNoError("waiting for "+expression, tab.driver.waitUntil("Boolean("+expression+")"))
}

// buildQueryExpression returns JavaScript that evaluates to the first match of selector.
func buildQueryExpression(selector string) string {
	return "document.querySelector(" + strconv.Quote(selector) + ")"
}

// WaitForText waits until some element that matches a CSS selector contains text.
func (tab *Tab) WaitForText(selector, text string) {
	tab.t.Helper()
	tab.WaitUntil(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.textContent.includes(%q))", selector, text))
}

// ReadText returns the text of the first element that matches selector.
func (tab *Tab) ReadText(selector string) string {
	tab.t.Helper()
	tab.WaitUntil(buildQueryExpression(selector))
	return Eval[string](tab, buildQueryExpression(selector)+".textContent")
}

// Click clicks the first element that matches selector, once it is visible and enabled.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.WaitUntil(fmt.Sprintf(`(e => e?.checkVisibility() && !e.matches(":disabled, [aria-disabled=true]") &&
		(e.dispatchEvent(new MouseEvent("click", {bubbles: true, cancelable: true})), true))(%s)`, buildQueryExpression(selector)))
}

// SetValue sets the value of a form control, and dispatches its input and change events.
func (tab *Tab) SetValue(selector, value string) {
	tab.t.Helper()
	tab.WaitUntil(fmt.Sprintf(`(e => e && (e.value = %q, ["input", "change"].map(name => e.dispatchEvent(new Event(name, {bubbles: true})))))(%s)`, value, buildQueryExpression(selector)))
}

// UploadFile selects the file at path in a file input.
func (tab *Tab) UploadFile(selector, path string) {
	tab.t.Helper()
	tab.WaitUntil(buildQueryExpression(selector))
	tab.requireNoError("uploading "+path, tab.driver.uploadFile(selector, path))
}

// CheckLayout fails the test if the page is wider than the viewport. If the environment
// variable SCREENSHOTS names a directory, it saves a screenshot there as name.png.
func (tab *Tab) CheckLayout(name string) {
	tab.t.Helper()
	overflow := Eval[int](tab, "document.documentElement.scrollWidth - innerWidth")
	if overflow > 0 {
		tab.t.Errorf("page %q overflows the viewport by %d pixels, expected 0", name, overflow)
	}
	if os.Getenv("SCREENSHOTS") == "" {
		return
	}
	tab.SaveArtifact(name+".png", tab.TakeScreenshot())
}

// TakeScreenshot returns the whole page as a PNG.
func (tab *Tab) TakeScreenshot() []byte {
	tab.t.Helper()
	Eval[bool](tab, "document.getAnimations().forEach(a => a.cancel()), true")
	image, err := tab.driver.takeScreenshot()
	tab.requireNoError("taking a screenshot", err)
	return image
}

// SaveArtifact writes data to the file name in the SCREENSHOTS directory, if that variable is set.
func (tab *Tab) SaveArtifact(name string, data []byte) {
	tab.t.Helper()
	directory := os.Getenv("SCREENSHOTS")
	if directory == "" {
		return
	}
	if err := os.WriteFile(filepath.Join(directory, name), data, 0o600); err != nil {
		tab.t.Fatal(err)
	}
}
