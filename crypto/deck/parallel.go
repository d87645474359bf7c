package deck

import (
	"runtime"
	"sync"
)

// runParallel calls job with 0 to n-1, on up to GOMAXPROCS goroutines. Shuffling
// uses it because every other seat is blocked until the shuffle arrives.
func runParallel(n int, job func(i int)) {
	var workers sync.WaitGroup
	count := min(n, runtime.GOMAXPROCS(0))
	for first := range count {
		workers.Go(func() {
			for i := first; i < n; i += count {
				job(i)
			}
		})
	}
	workers.Wait()
}

// runPair runs a and b concurrently.
func runPair(a, b func()) { runParallel(2, func(i int) { []func(){a, b}[i]() }) }
