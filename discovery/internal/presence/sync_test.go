package presence

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"github.com/libp2p/go-msgio"

	"github.com/tombola-p2p/tombola/crypto/must"
)

type testReplica struct{ offered, received []*Record }

func (replica *testReplica) ListChecksums() (checksums []Checksum) {
	for _, r := range replica.offered {
		checksums = append(checksums, r.Checksum())
	}
	return checksums
}

func (replica *testReplica) ListOfferedRecords() []*Record { return replica.offered }

func (replica *testReplica) AcceptRecord(raw []byte) bool {
	r, err := Parse(raw)
	if err == nil {
		replica.received = append(replica.received, r)
	}
	return err == nil
}

// syncWithFrames runs Sync against a peer that sends frames, and writes the
// local end's frames to output.
func syncWithFrames(t *testing.T, local Replica, output io.Writer, frames ...[]byte) error {
	t.Helper()
	var input bytes.Buffer
	if err := writeFrames(&input, frames...); err != nil {
		t.Fatal(err)
	}
	return Sync(struct {
		io.Reader
		io.Writer
	}{&input, output}, local)
}

func TestSyncSendsOnlyMissingRecords(t *testing.T) {
	shared, localOnly, remoteOnly := signTestRecord(t, "alice", 1), signTestRecord(t, "bob", 1), signTestRecord(t, "carol", 1)
	local := &testReplica{offered: []*Record{shared, localOnly}}
	var actual, expected bytes.Buffer
	must.Succeed(syncWithFrames(t, local, &actual, encodeChecksums([]Checksum{shared.Checksum(), remoteOnly.Checksum()}), remoteOnly.Bytes(), nil))
	must.Succeed(writeFrames(&expected, encodeChecksums(local.ListChecksums()), localOnly.Bytes(), nil))
	if !bytes.Equal(actual.Bytes(), expected.Bytes()) {
		t.Errorf("sent %x, expected %x", actual.Bytes(), expected.Bytes())
	}
	if nicks := listNicks(local.received); !slices.Equal(nicks, []string{"carol"}) {
		t.Errorf("received the records of %v, expected carol's", nicks)
	}
}

func TestSyncRejectsInvalidFrames(t *testing.T) {
	if err := syncWithFrames(t, &testReplica{}, io.Discard, nil, []byte("invalid"), nil); !errors.Is(err, errInvalidRecord) {
		t.Errorf("got error %v, expected %v", err, errInvalidRecord)
	}
	if err := syncWithFrames(t, &testReplica{}, io.Discard, make([]byte, 7), nil); err == nil {
		t.Error("a checksum list of 7 bytes was accepted")
	}
}

func FuzzSyncStream(f *testing.F) {
	var seed bytes.Buffer
	if err := writeFrames(&seed, make([]byte, 16), []byte("record"), nil); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Add([]byte{0xff, 0xff, 0xff, 0xff, 0x7f})
	f.Add(append([]byte{0}, bytes.Repeat([]byte{1}, 4*MaxRecords)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		frames := msgio.NewVarintReaderSize(bytes.NewReader(data), maxRecordBytes)
		if _, err := readChecksums(frames); err != nil {
			return
		}
		recordCount := 0
		_ = readRecords(frames, func([]byte) bool { recordCount++; return true })
		if recordCount > MaxRecords+1 {
			t.Errorf("%d records were read", recordCount)
		}
	})
}
