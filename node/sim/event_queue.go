package sim

import "time"

// An event is a scheduled call. Those of equal time run in the order of scheduling.
type event struct {
	time           time.Duration
	sequenceNumber int
	run            func()
}

// An eventQueue implements [container/heap.Interface].
type eventQueue []*event

func (q eventQueue) Len() int      { return len(q) }
func (q eventQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q eventQueue) Less(i, j int) bool {
	return q[i].time < q[j].time || (q[i].time == q[j].time && q[i].sequenceNumber < q[j].sequenceNumber)
}
func (q *eventQueue) Push(e any) { *q = append(*q, e.(*event)) }
func (q *eventQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
