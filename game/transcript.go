package game

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/tombola-p2p/tombola/game/internal/msgset"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A transcript is text, so that it survives mail and other systems' line ends:
// the title, the manifest and each message in base64, a line each, and the
// last line.
const (
	transcriptName    = "tombola transcript "
	transcriptVersion = "1"
	transcriptEnd     = "end"
)

var lineEncoding = base64.StdEncoding.Strict()

// A manifest is the exporter's signed list of the file's messages. Its message's
// scope is the table's id.
type manifest struct {
	Roster Hash `cbor:"1,keyasint"` // the first; the table's ID if there is none yet
	Count  int  `cbor:"2,keyasint"`
	Digest Hash `cbor:"3,keyasint"`
}

// digestIDs hashes a set of IDs, whatever their order. It sorts ids.
func digestIDs(ids []Hash) Hash {
	slices.SortFunc(ids, Hash.Compare)
	joined := make([]byte, 0, len(ids)*len(Hash{}))
	for _, id := range ids {
		joined = append(joined, id[:]...)
	}
	return wire.HashWithDomain("manifest", joined)
}

// A Transcript is a table's messages at one moment. It does not change as the
// table grows, so it can be written without holding a lock.
type Transcript struct {
	tableID, rosterID Hash
	log               *msgset.Log
}

// Transcript returns the table's present messages.
func (t *Table) Transcript() Transcript {
	return Transcript{t.tableID, t.path[0].Scope(), t.messages.Log().Clone()}
}

// Write writes the transcript, with a manifest that exporter signs.
func (tr Transcript) Write(w io.Writer, exporter Secret) error {
	ids := make([]Hash, 0, tr.log.Len())
	if err := tr.visitMessages(func(m *Message) { ids = append(ids, m.ID) }); err != nil {
		return err
	}
	body := wire.Encode(manifest{tr.rosterID, len(ids), digestIDs(ids)})
	out := bufio.NewWriter(w) // Flush returns its first error
	writeMessage := func(m *Message) { fmt.Fprintln(out, lineEncoding.EncodeToString(m.Bytes())) }
	fmt.Fprintln(out, transcriptName+transcriptVersion)
	writeMessage(exporter.Sign(tr.tableID, UnsignedMessage{Kind: wire.KindManifest, Body: body}))
	if err := tr.visitMessages(writeMessage); err != nil {
		return err
	}
	fmt.Fprintln(out, transcriptEnd)
	return out.Flush()
}

func (tr Transcript) visitMessages(visit func(*Message)) error {
	for index := range tr.log.Len() {
		m, err := tr.log.Read(index)
		if err != nil {
			return err
		}
		visit(m)
	}
	return nil
}

// TableID returns the ID of the transcript's table.
func (tr Transcript) TableID() Hash { return tr.tableID }

// CompareFile reads the transcript in r. It returns the ID of that table, which is
// zero if r is damaged or no transcript, and whether tr has each of its messages.
func (tr Transcript) CompareFile(r io.Reader) (tableID Hash, isSubset bool) {
	file, err := readTranscript(r)
	if err != nil || file.manifest == nil {
		return Hash{}, false
	}
	err = tr.visitMessages(func(m *Message) { delete(file.ids, m.ID) })
	return file.manifest.Scope, err == nil && len(file.ids) == 0 && file.manifest.Scope == tr.tableID
}

// IsTranscript reports whether r starts as a transcript of any version does.
func IsTranscript(r io.Reader) bool {
	start := make([]byte, len(transcriptName))
	_, err := io.ReadFull(r, start)
	return err == nil && string(start) == transcriptName
}

// A transcriptFile is what a file holds, before anything is validated.
type transcriptFile struct {
	manifest   *Message
	messages   []*Message
	ids        map[Hash]bool
	hasEndLine bool
	// unknownVersion is the error of a message whose version this
	// release cannot parse. ids includes such messages, and messages does not.
	unknownVersion error
}

// A corruptionError says why a file is not what its exporter wrote.
type corruptionError struct{ error }

func (e corruptionError) Unwrap() error { return e.error }

func newLineError(lineNumber int, err error) error {
	return corruptionError{fmt.Errorf("line %d: %w", lineNumber, err)}
}

func readTranscript(r io.Reader) (*transcriptFile, error) {
	limited := &io.LimitedReader{R: r, N: MaxTranscriptBytes + 1}
	text := transform.NewReader(limited, unicode.BOMOverride(transform.Nop))
	lines := bufio.NewScanner(text)
	lines.Buffer(make([]byte, 64<<10), maxLineBytes)
	lines.Split(splitLines)
	f, number := &transcriptFile{ids: map[Hash]bool{}}, 1
	for hasTitle := false; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		isTruncated := !bytes.ContainsAny(lines.Bytes(), lineEnds)
		var err error
		switch {
		case len(line) == 0:
		case !hasTitle:
			hasTitle = true
			err = checkTitle(string(line), isTruncated)
		case isTruncated:
			_ = f.addLine(line, true) // a partial line is where the file was truncated, not corruption
		default:
			err = f.addLine(line, false)
		}
		if err != nil {
			return nil, newLineError(number, err)
		}
	}
	switch err := lines.Err(); {
	case limited.N == 0:
		return nil, fmt.Errorf("the file is larger than the limit of %d MiB", MaxTranscriptBytes>>20)
	case errors.Is(err, bufio.ErrTooLong):
		return nil, newLineError(number, fmt.Errorf("length exceeds the limit of %d bytes", maxLineBytes))
	default:
		return f, err
	}
}

const (
	lineEnds     = "\r\n"
	maxLineBytes = 2 * wire.MaxMessageBytes // exceeds any message in base64
)

// splitLines is a [bufio.SplitFunc] for LF, CRLF and CR, which it leaves on the line.
func splitLines(data []byte, atEOF bool) (size int, line []byte, _ error) {
	switch size = bytes.IndexAny(data, lineEnds) + 1; {
	case size == 0 || size == len(data): // a CR may yet be followed by LF
		if !atEOF || len(data) == 0 {
			return 0, nil, nil
		}
		size = len(data)
	case string(data[size-1:size+1]) == lineEnds:
		size++
	}
	return size, data[:size], nil
}

func checkTitle(line string, isTruncated bool) error {
	const title = transcriptName + transcriptVersion
	switch version, hasName := strings.CutPrefix(line, transcriptName); {
	case line == title, isTruncated && strings.HasPrefix(title, line):
		return nil
	case hasName && version != "" && strings.Trim(version, "0123456789") == "":
		return wire.Unsupportedf("the transcript has format %.8q, and this tombola reads format %s; upgrade tombola", version, transcriptVersion)
	default:
		return fmt.Errorf("the file is not a transcript: the title is %.32q, expected %q", line, title)
	}
}

func (f *transcriptFile) addLine(line []byte, isTruncated bool) error {
	if string(line) == transcriptEnd {
		f.hasEndLine = true
		return nil
	}
	encoded, err := lineEncoding.AppendDecode(nil, line)
	if err != nil {
		return fmt.Errorf("expected a message in base64: %w", err)
	}
	m, err := wire.ParseMessage(encoded)
	switch {
	case wire.IsUnsupported(err) && !isTruncated:
		f.ids[wire.ComputeMessageID(encoded)] = true
		f.unknownVersion = err
	case err != nil:
		return err
	case m.Kind != wire.KindManifest:
		if !f.ids[m.ID] {
			f.ids[m.ID] = true
			f.messages = append(f.messages, m)
		}
	case f.manifest != nil && f.manifest.ID != m.ID:
		return fmt.Errorf("second manifest %.8s, expected one: two transcripts have been joined", m.ID)
	default:
		f.manifest = m
	}
	return nil
}

// checkMessageVersions returns an error if a message has an unknown version. A
// corrupted version byte looks the same, so the error is an [wire.UnsupportedError]
// only if the manifest lists the message or no message at all is readable.
func (f *transcriptFile) checkMessageVersions() error {
	if f.unknownVersion == nil {
		return nil
	}
	isAsExported := len(f.messages) == 0
	if f.manifest != nil {
		listed, err := wire.Decode[manifest](f.manifest.Body)
		isAsExported = err == nil && listed.Digest == f.computeDigest()
	}
	if isAsExported {
		return f.unknownVersion
	}
	return corruptionError{errors.New("a message has an unknown version and is not one that the manifest lists")}
}

func (f *transcriptFile) computeDigest() Hash { return digestIDs(slices.Collect(maps.Keys(f.ids))) }
