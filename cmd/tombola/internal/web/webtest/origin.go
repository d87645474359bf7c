package webtest

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// ClearCookies deletes the tab's cookies, and leaves its connections open. Cookies are shared
// between ports, so a test needs it to make another port behave as another machine.
func (tab *Tab) ClearCookies() {
	tab.t.Helper()
	runAction(tab, "clearing cookies", func(ctx context.Context, _ *chromedp.Target) (cdp.Empty, error) {
		return chromedp.Call(ctx, network.ClearBrowserCookies, cdp.Empty{})
	})
}

// WaitForURL waits until the page has navigated to url by itself. Unlike [Tab.WaitUntil], it
// tolerates the replacement of the document.
func (tab *Tab) WaitForURL(url string) {
	tab.t.Helper()
	runAction(tab, "waiting for "+url, func(ctx context.Context, target *chromedp.Target) (chromedp.Void, error) {
		for ctx.Err() == nil {
			if current, err := chromedp.Evaluate[string]("location.href")(ctx, target); err == nil && current == url {
				break
			}
			time.Sleep(50 * time.Millisecond)
		}
		return chromedp.Void{}, ctx.Err()
	})
}
