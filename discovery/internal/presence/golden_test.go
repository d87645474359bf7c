package presence

import (
	"bytes"
	"encoding/hex"
	"os"
	"reflect"
	"testing"

	"github.com/tombola-p2p/tombola/crypto/must"
)

// The golden record was signed by the first release. Nodes of every version
// must decode it, and must encode the same presence to the same bytes.
func TestPresenceRecordMatchesGolden(t *testing.T) {
	text := must.Get(os.ReadFile("testdata/presence1.hex"))
	golden := must.Get(hex.DecodeString(string(bytes.TrimSpace(text))))
	key, id := deriveTestKey(t, "alice")
	expected := newSamplePresence()
	expected.Table = Listing{ID: TableID{1, 2, 3}, Name: "friday", Game: "bingo", Opener: "alice", FreeSeatCount: 2, IsOver: true}

	decoded := must.Get(Parse(golden))
	if decoded.ID != id || !reflect.DeepEqual(decoded.Presence, expected) {
		t.Errorf("decoded %+v by %s, expected %+v by %s", decoded.Presence, decoded.ID, expected, id)
	}
	if encoded := must.Get(Sign(key, expected)).raw; !bytes.Equal(encoded, golden) {
		t.Errorf("encoded %x, expected %x", encoded, golden)
	}
}
