package game

import (
	"github.com/tombola-p2p/tombola/crypto/identity"
	"github.com/tombola-p2p/tombola/game/internal/evidence"
	"github.com/tombola-p2p/tombola/game/internal/membership"
	"github.com/tombola-p2p/tombola/game/internal/msgset"
	"github.com/tombola-p2p/tombola/game/wire"
)

// A Table routes signed messages to its message set, membership, evidence and
// rules, and reports the result. Its [TableView] is that of its last roster. It
// is not safe for concurrent use.
type Table struct {
	*epoch // the last of path

	tableID  Hash
	charter  *Charter
	newRules func(*TableView) (Rules, error)
	members  *membership.Membership

	path               []*epoch            // the followed epochs that have rounds, the first first
	epochs             map[Hash]*epoch     // by scope, followed or not
	closedEpochs       map[Hash]*epoch     // by the ID of a valid Close in their scope, until its successor opens
	unfollowedCloseIDs map[Hash]bool       // those of closedEpochs that are forced
	epochsByRound      map[uint32][]*epoch // those with a message in the round
	forcedCount        int
	viewerID           SeatID // see [Table.SetViewer]
	verdictRevision    int    // see [Viewpoint]

	pool                   *msgset.Pool
	batch                  batch
	reloadQuota            reloadQuota
	redundantCountByAuthor map[SeatID]int // a convict's messages that were validated and changed nothing

	messageCountByAuthor map[SeatID]int
	tableMessageCount    int             // of the table's own kinds
	dirtyRounds          map[uint32]bool // changed since the event emitter last read them
	auditedRosterID      *Hash           // in an audit, the roster that the exporter played under
}

// NewTable returns the table that charterMessage opens.
func NewTable(charterMessage *Message, catalog Catalog) (*Table, error) {
	charter, err := wire.ParseCharter(charterMessage)
	if err != nil {
		return nil, err
	}
	messages := msgset.New()
	members, err := membership.New(charterMessage, &charter, messages.LookupValid)
	if err != nil {
		return nil, err
	}
	view := &TableView{Roster: members.FirstRoster(), tableID: charterMessage.ID, messages: messages, ledger: evidence.NewLedger()}
	newRules, isKnown := catalog[charter.Game]
	if !isKnown {
		return nil, wire.Unsupportedf("the table plays %.32q, which this tombola does not know; upgrade tombola", charter.Game)
	}
	rules, err := newRules(view)
	if err != nil {
		return nil, err
	}
	messages.Append(&msgset.Entry{Message: charterMessage})
	first := &epoch{TableView: view, rules: rules}
	if reconfigurable, ok := rules.(Reconfigurable); ok && charter.Protocol != wire.Protocol1 {
		members.AllowFreeSeats(reconfigurable.CheckSeats)
	}
	return &Table{
		epoch: first, tableID: charterMessage.ID, charter: &charter, newRules: newRules, members: members, pool: msgset.NewPool(),
		path: []*epoch{first}, epochs: map[Hash]*epoch{}, closedEpochs: map[Hash]*epoch{}, unfollowedCloseIDs: map[Hash]bool{},
		epochsByRound:          map[uint32][]*epoch{},
		messageCountByAuthor:   map[SeatID]int{},
		reloadQuota:            reloadQuota{countByAuthor: map[SeatID]int{}},
		redundantCountByAuthor: map[SeatID]int{}, dirtyRounds: map[uint32]bool{},
	}, nil
}

// CheckCharter returns an error if no table can be opened with charter. It
// needs no card: an empty whitelist stands for the opener's.
func CheckCharter(charter Charter, catalog Catalog) error {
	if len(charter.Callers) == 0 {
		charter.Callers = []identity.Fingerprint{{}}
	}
	m, err := charter.Sign(Secret{})
	if err == nil {
		_, err = NewTable(m, catalog)
	}
	return err
}

// ID returns the hash of the table's charter. It may be called concurrently with other methods.
func (t *Table) ID() Hash { return t.tableID }

// Charter returns the table's charter, with the first roster's settings. It may be
// called concurrently with other methods.
func (t *Table) Charter() *Charter { return t.charter }

// Rules returns the rules of the last roster.
func (t *Table) Rules() Rules { return t.rules }

// DescribeTrustModel says in one line what the players at this table rely on.
func (t *Table) DescribeTrustModel() string { return t.rules.DescribeTrustModel() }

// MessageCount returns the number of accepted messages.
func (t *Table) MessageCount() int { return t.messages.Log().Len() }

// ReadMessage returns the message at a log index, from 0 for the charter. Each
// comes after its refs.
func (t *Table) ReadMessage(index int) (*Message, error) { return t.messages.Log().Read(index) }

// Messages returns the log without its evicted rounds. Only a running node's table evicts any.
func (t *Table) Messages() []*Message { return t.messages.Log().ListResident(0) }

// FindIndex returns the log index of the message with an ID.
func (t *Table) FindIndex(id Hash) (index int, found bool) { return t.messages.FindIndex(id) }
