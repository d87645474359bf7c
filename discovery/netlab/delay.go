package netlab

import (
	"bytes"
	"math/rand/v2"
	"os"
	"time"
)

// addTap adds a tap device in the bridges' namespace, until the test ends.
func (l *Lab) addTap(name string) (file *os.File) {
	l.t.Helper()
	l.requireNoError(runInNamespace(l.name, func() (err error) {
		file, err = openTap(name)
		return err
	}))
	l.t.Cleanup(func() { _ = file.Close() })
	return file
}

// forwardFrames copies frames from source to destination until source is closed,
// each after delay and a random part of jitterLimit. Without jitter, it keeps their order.
func forwardFrames(source, destination *os.File, delay, jitterLimit func() time.Duration) {
	type frame struct {
		data         []byte
		deliveryTime time.Time
	}
	queue := make(chan frame, 8192)
	defer close(queue)
	go func() {
		for f := range queue {
			time.Sleep(time.Until(f.deliveryTime))
			deliver := func() { _, _ = destination.Write(f.data) } // a link may lose a frame
			if limit := jitterLimit(); limit > 0 {
				time.AfterFunc(rand.N(limit), deliver)
			} else {
				deliver()
			}
		}
	}()
	buffer := make([]byte, 1<<16)
	for {
		n, err := source.Read(buffer)
		if err != nil {
			return
		}
		queue <- frame{bytes.Clone(buffer[:n]), time.Now().Add(delay())}
	}
}
