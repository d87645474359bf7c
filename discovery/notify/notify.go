// Package notify signals changes from one goroutine to others. It is used by
// every layer that has goroutines, of which discovery is the lowest.
package notify

import "sync"

// A Notifier signals a change to all subscribers. Its zero value is ready to use.
type Notifier struct {
	mu   sync.Mutex
	next chan struct{}
}

// Subscribe returns a channel that the next NotifyAll closes. Call it before
// reading the state that it guards, so that no change is missed.
func (n *Notifier) Subscribe() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.next == nil {
		n.next = make(chan struct{})
	}
	return n.next
}

// NotifyAll closes the channels that Subscribe has returned so far.
func (n *Notifier) NotifyAll() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.next != nil {
		close(n.next)
		n.next = nil
	}
}

// TrySend sends on a channel of capacity 1, unless a signal is pending there.
func TrySend(signals chan<- struct{}) {
	select {
	case signals <- struct{}{}:
	default:
	}
}
