package webtest

import (
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// Drag drags with the left mouse button from the center of the element that matches from to
// the center of the element that matches to.
func (tab *Tab) Drag(from, to string) {
	tab.t.Helper()
	findCenter := func(selector string) [2]float64 {
		return Eval[[2]float64](tab, "(r => [r.x + r.width/2, r.y + r.height/2])("+buildQueryExpression(selector)+".getBoundingClientRect())")
	}
	start, end := findCenter(from), findCenter(to)
	sendMouseEvent := func(eventType input.DispatchMouseEventType, point [2]float64) {
		runAction(tab, "dragging "+from, chromedp.MouseEvent(eventType, point[0], point[1], chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
	sendMouseEvent(input.DispatchMouseEventTypeMousePressed, start)
	sendMouseEvent(input.DispatchMouseEventTypeMouseMoved, end)
	sendMouseEvent(input.DispatchMouseEventTypeMouseReleased, end)
}
