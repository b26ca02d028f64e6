package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/match"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/opencodeid"
)

// A Session is one conversation.
type Session struct {
	ID, ParentID, Slug, Directory string
	Title, Agent                  string
	Model                         config.ModelRef
	Metadata                      map[string]json.RawMessage
	Rules                         []config.Rule
	Created, Updated, Archived    time.Time
	Tokens                        Tokens

	// Messages is the transcript, oldest first. Change it with Append, File and Rewrite.
	Messages []*Message
	// Inbox holds the prompts that are stored and that no step has taken in.
	Inbox []*Message
	// Env replaces the server's environment for the session's commands, unless nil.
	Env map[string]string
	// Turn is nil while the session is idle.
	Turn *Turn
	// Detail is what only the dialect knows.
	Detail any

	order int
	// conversation is Messages[:conversed] as the model sees them. Keeping it spares a
	// turn the cost of the session's whole history.
	conversation []script.Message
	conversed    int
	// system is the last system prompt, for the reused-system-array fault.
	system []string
	ended  bool
	// stale says whether the status still lists the last turn. It is nil if it never did.
	stale     func() bool
	forgotten bool
}

// Tokens counts what model calls have used.
type Tokens struct{ Input, Output int }

// LooksBusy is the session's status as a poll shows it.
func (s *Session) LooksBusy() bool { return s.Turn != nil || s.stale != nil && s.stale() }

// Point is the session as gates and faults see it.
func (s *Session) Point(stage control.Stage) control.Point {
	return control.Point{Stage: stage, Session: s.ID}
}

// AddSession completes a new session and stores it.
func (e *Engine) AddSession(s *Session) {
	if s.ID == "" {
		s.ID = e.IDs.Descending(opencodeid.Session)
	}
	e.order++
	s.order, s.Slug = e.order, slug(e.order)
	s.Created = time.Now()
	s.Updated = s.Created
	e.sessions[s.ID] = s
	e.Record(control.Entry{Kind: control.KindSession, Point: control.Point{Session: s.ID, Text: s.Title}, Parent: s.ParentID})
}

func slug(n int) string {
	moods := [...]string{"calm", "eager", "jolly", "nimble", "quiet", "swift", "tidy"}
	things := [...]string{"canyon", "falcon", "harbor", "meadow", "otter", "pixel", "river", "rocket"}
	return moods[n%len(moods)] + "-" + things[n%len(things)]
}

// Session returns the session with that id, or nil.
func (e *Engine) Session(id string) *Session { return e.sessions[id] }

// Sessions returns the sessions that keep accepts, last updated first.
func (e *Engine) Sessions(keep func(*Session) bool) []*Session {
	list := slices.DeleteFunc(slices.Collect(maps.Values(e.sessions)), func(s *Session) bool { return !keep(s) })
	slices.SortFunc(list, func(a, b *Session) int {
		return cmp.Or(b.Updated.Compare(a.Updated), b.order-a.order)
	})
	return list
}

// Children returns the sessions whose parent is s.
func (e *Engine) Children(s *Session) []*Session {
	return e.Sessions(func(child *Session) bool { return child.ParentID == s.ID })
}

// RemoveSession removes a session and its descendants, children first, and calls
// removed for each. It does not stop their turns.
func (e *Engine) RemoveSession(s *Session, removed func(*Session)) {
	delete(e.sessions, s.ID)
	for _, child := range e.Children(s) {
		e.RemoveSession(child, removed)
	}
	for _, m := range slices.Concat(s.Messages, s.Inbox) {
		delete(e.messages, m.ID)
	}
	removed(s)
}

// ForkTitle numbers the forks of a fork on from its own number.
func ForkTitle(title string) string {
	const opening = " (fork #"
	earlier := 0
	if at := strings.LastIndex(title, opening); at > 0 && strings.HasSuffix(title, ")") {
		if n, err := strconv.Atoi(title[at+len(opening) : len(title)-1]); err == nil {
			title, earlier = title[:at], n
		}
	}
	return fmt.Sprintf("%s%s%d)", title, opening, earlier+1)
}

var likeToGlob = strings.NewReplacer("%", "*", "_", "?", "*", `\*`, "?", `\?`, `\`, `\\`)

// TitleLike tells whether the title holds a search, in any letter case. OpenCode hands
// the search to SQL's LIKE, so % stands for any text and _ for one character.
func (s *Session) TitleLike(search string) bool {
	if search == "" {
		return true
	}
	const effort = 100 // per byte of the title, so that no search takes long
	found, _ := match.MatchLimit(strings.ToLower(s.Title), "*"+likeToGlob.Replace(strings.ToLower(search))+"*", effort)
	return found
}
