package game

// A Query reads what is too large or too rarely needed for a [Snapshot], such
// as an export. Only game packages define queries. A query does not modify the
// table, and its result shares no mutable memory with it.
type Query[R any] func(*Table) (R, error)

// An Archive is read-only access to a table that no node is running: one from
// a store or a transcript. It is not safe for concurrent use.
type Archive struct{ table *Table }

// Archive returns read-only access to t.
func (t *Table) Archive() *Archive { return &Archive{t} }

// Snapshot describes the table in its last round, as a watcher sees it.
func (a *Archive) Snapshot() Snapshot[State] {
	return a.table.buildSnapshot(a.table.epoch, a.table.buildWatcherViewpoint(a.table.lastRound()), a.table.IsOver())
}

// Transcript returns the table's messages.
func (a *Archive) Transcript() Transcript { return a.table.Transcript() }

// RunQuery returns the result of query.
func (a *Archive) RunQuery[R any](query Query[R]) (R, error) { return query(a.table) }

// QueryMembershipChanges is the [Query] for all changes of seats and settings.
func QueryMembershipChanges(t *Table) ([]MembershipChange, error) {
	return t.ListMembershipChanges(), nil
}

// QueryMessages returns the query for the descriptions of the log's messages
// from index from on, or for the last limit of those.
func QueryMessages(from, limit int) Query[MessagePage] {
	return func(t *Table) (MessagePage, error) {
		end := t.MessageCount()
		descriptions, err := t.DescribeMessages(max(from, end-limit), end)
		return MessagePage{descriptions, end}, err
	}
}

// A MessagePage is consecutive messages of a log, oldest first.
type MessagePage struct {
	Descriptions []MessageDescription
	EndIndex     int // the log index after the last
}
