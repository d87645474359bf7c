package dealing

import (
	"fmt"

	"github.com/tombola-p2p/tombola/game"
)

// newRefsError returns the error for a message whose refs are not the expected ones.
func newRefsError(m *game.Message, expected string) error {
	return fmt.Errorf("invalid refs (%d given): expected %s", len(m.Refs), expected)
}

// lookupSingleRef returns the entry of byID for refs if they are one ID, and otherwise nil.
func lookupSingleRef[T any](refs []game.Hash, byID map[game.Hash]*T) *T {
	if len(refs) != 1 {
		return nil
	}
	return byID[refs[0]]
}

// lookupFirstRef returns the entry of byID for the first of refs, or nil.
func lookupFirstRef[T any](refs []game.Hash, byID map[game.Hash]*T) *T {
	return lookupSingleRef(refs[:min(1, len(refs))], byID)
}

// partitionRefs splits refs into the entries of byID and the remaining IDs.
func partitionRefs[T any](refs []game.Hash, byID map[game.Hash]*T) (found []*T, rest []game.Hash) {
	for _, ref := range refs {
		if entry := byID[ref]; entry != nil {
			found = append(found, entry)
		} else {
			rest = append(rest, ref)
		}
	}
	return found, rest
}
