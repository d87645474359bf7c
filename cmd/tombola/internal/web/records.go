package web

import (
	"bytes"
	"errors"
	"mime"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tombola-p2p/tombola/discovery"
	"github.com/tombola-p2p/tombola/game"
	"github.com/tombola-p2p/tombola/game/catalog"
	"github.com/tombola-p2p/tombola/node"
	"github.com/tombola-p2p/tombola/node/store"
)

// listLogMessages returns the table's last messages, newest first.
func (s *Server) listLogMessages(*http.Request) ([]game.MessageDescription, error) {
	active := s.currentTable()
	if active == nil {
		return nil, errNoTable
	}
	return active.logTail.readLatest(active.Session)
}

// A logTail caches message descriptions. Pages poll the log, and describing an evicted
// round verifies its proofs again under the session's lock.
type logTail struct {
	mu       sync.Mutex
	messages []game.MessageDescription
	endIndex int // log index after the last cached message
}

func (l *logTail) readLatest(session *node.Session) ([]game.MessageDescription, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	added, err := session.RunQuery(game.QueryMessages(l.endIndex, maxLogMessages))
	if err != nil {
		return nil, err
	}
	slices.Reverse(added.Descriptions)
	l.messages = slices.Concat(added.Descriptions, l.messages[:min(len(l.messages), maxLogMessages-len(added.Descriptions))])
	l.endIndex = added.EndIndex
	return l.messages, nil
}

func (s *Server) servePeerGraph(w http.ResponseWriter, _ *http.Request) {
	var table discovery.TableID
	if active := s.currentTable(); active != nil {
		table = discovery.TableID(active.ID())
	}
	setStandaloneHeaders(w, "image/svg+xml")
	_ = s.cfg.Node.Discovery.Graph(table).WriteSVG(w) // a write fails only if the client has disconnected
}

// A storedTable describes a table in the store.
type storedTable struct {
	ID       game.Hash            `json:"id"`
	Name     string               `json:"name"`
	Game     string               `json:"game"`
	Protocol game.ProtocolVersion `json:"protocol"`
	Opened   time.Time            `json:"opened"`
	Nick     string               `json:"nick"`
	Ended    bool                 `json:"ended"`
	Outcome  string               `json:"outcome"`
}

func (s *Server) listStoredTables(*http.Request) ([]storedTable, error) {
	entries, _, err := s.tableListCache.ListTables()
	tables := []storedTable{}
	for _, entry := range entries {
		tables = append(tables, storedTable{entry.ID, entry.Charter.Name, entry.Charter.Game, entry.Charter.Protocol, entry.Opened(), entry.Nick, entry.Ended(), entry.Outcome})
	}
	return tables, err
}

var errNotStored = errors.New("this home holds no such table")

func (s *Server) findStoredTable(id string) (store.Entry, error) {
	entries, unreadable, err := s.tableListCache.ListTables()
	if err != nil {
		return store.Entry{}, err
	}
	for _, log := range unreadable {
		if log.TableID.String() == id {
			return store.Entry{}, log
		}
	}
	index := slices.IndexFunc(entries, func(entry store.Entry) bool { return entry.ID.String() == id })
	if index < 0 {
		return store.Entry{}, errNotStored
	}
	return entries[index], nil
}

// exportTranscript returns a stored table's transcript and a file name for it.
func (s *Server) exportTranscript(id string) (file *bytes.Buffer, name string, err error) {
	entry, err := s.findStoredTable(id)
	if err != nil {
		return nil, "", err
	}
	var transcript game.Transcript
	if active := s.currentTable(); active != nil && active.ID() == entry.ID {
		transcript, _, err = active.Transcript()
	} else {
		var archive *game.Archive
		archive, err = s.cfg.Node.Home().LoadArchive(entry, s.cfg.Games)
		if err == nil {
			transcript = archive.Transcript()
		}
	}
	file = new(bytes.Buffer)
	if err == nil {
		err = transcript.Write(file, entry.Secret)
	}
	return file, entry.Charter.Name + "-" + entry.ID.Code() + ".tombola", err
}

func (s *Server) serveTranscript(w http.ResponseWriter, r *http.Request) {
	file, name, err := s.exportTranscript(r.PathValue("id"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusNotFound)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	_, _ = file.WriteTo(w) // a write fails only if the client has disconnected
}

// An auditResponse is an audit's result, with a summary of each round.
type auditResponse struct {
	game.AuditResult
	Name      string                  `json:"name"`
	Game      string                  `json:"game"`
	Assurance string                  `json:"assurance"`
	Rounds    []auditedRound          `json:"rounds"`
	Changes   []game.MembershipChange `json:"changes"`
}

type auditedRound struct {
	Summary string      `json:"summary"`
	Verdict game.Report `json:"verdict"`
}

func (s *Server) auditUpload(r *http.Request) (auditResponse, error) {
	audit, err := catalog.AuditFile(http.MaxBytesReader(nil, r.Body, game.MaxTranscriptBytes))
	if audit.Receipts != nil {
		return auditResponse{}, errors.New("the file is a guest's receipt, expected a transcript; open it in the checker")
	}
	return describeAudit(audit, err)
}

func (s *Server) auditStored(r *http.Request) (auditResponse, error) {
	file, _, err := s.exportTranscript(r.PathValue("id"))
	if err != nil {
		return auditResponse{}, err
	}
	return describeAudit(catalog.AuditFile(file))
}

func describeAudit(audit catalog.Audit, err error) (auditResponse, error) {
	response := auditResponse{AuditResult: audit.Result, Rounds: []auditedRound{}, Changes: append([]game.MembershipChange{}, audit.Result.Changes...)}
	if audit.Archive != nil {
		table := audit.Archive.Snapshot()
		response.Name, response.Game, response.Assurance = table.Charter.Name, table.Charter.Game, table.TrustModel
	}
	for _, report := range audit.Result.Reports {
		response.Rounds = append(response.Rounds, auditedRound{report.Summary(), report})
	}
	return response, err
}
