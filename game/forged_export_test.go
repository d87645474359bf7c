package game

// The internals that the forged-message tests call.

var ValidateMessage = (*Table).validateMessage

// ParseJoin returns the reason for which t rejects a Join, or nil.
func ParseJoin(t *Table, m *Message) error {
	_, err := t.members.ParseJoin(m)
	return err
}

// FollowRoster makes t follow one roster, as an audit does.
func FollowRoster(t *Table, id Hash) { t.auditedRosterID = &id }
