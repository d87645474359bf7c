package p2p

import (
	"bufio"
	"bytes"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-msgio"

	"github.com/tombola-p2p/tombola/game/wire"
	"github.com/tombola-p2p/tombola/node/session"
)

// A framedStream carries varint-prefixed frames. Each frame has a deadline, and
// so has the whole stream, so a peer can neither stall it nor prolong it.
type framedStream struct {
	stream   network.Stream
	reader   *bufio.Reader
	writer   *bufio.Writer
	deadline time.Time
}

func newFramedStream(stream network.Stream) *framedStream {
	return &framedStream{stream, bufio.NewReader(stream), bufio.NewWriter(stream), time.Now().Add(session.StreamTimeout)}
}

func (s *framedStream) setFrameDeadline() error {
	return s.stream.SetDeadline(time.Now().Add(min(session.FrameTimeout, time.Until(s.deadline))))
}

func (s *framedStream) readFrame(maxBytes int) ([]byte, error) {
	if err := s.setFrameDeadline(); err != nil {
		return nil, err
	}
	frame, err := msgio.NewVarintReaderSize(s.reader, maxBytes).ReadMsg()
	return bytes.Clone(frame), err // the table retains it, and msgio rounds its buffers up
}

// writeFrame buffers frame.
func (s *framedStream) writeFrame(frame []byte) error {
	if err := s.setFrameDeadline(); err != nil {
		return err
	}
	return msgio.NewVarintWriter(s.writer).WriteMsg(frame)
}

// sendValue writes value as one frame, and flushes the stream.
func (s *framedStream) sendValue[T any](value T) error {
	if err := s.writeFrame(wire.Encode(value)); err != nil {
		return err
	}
	return s.writer.Flush()
}

func (s *framedStream) receiveValue[T any]() (value T, err error) {
	frame, err := s.readFrame(session.MaxControlFrameBytes)
	if err != nil {
		return value, err
	}
	return wire.Decode[T](frame)
}
