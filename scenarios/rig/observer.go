package rig

import (
	"slices"
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// An observer is how the history learns what one host does.
type observer interface {
	hosted(*fake)
	// catchUp records all that the host has done, so that the history has each cause before its effect.
	catchUp()
	modelCalled(request script.Request, prompts []string)
	// turnEnding and sessionCreated tell of what the rig itself causes.
	turnEnding(session string, outcome history.Outcome)
	sessionCreated(session string)
}

// pushed observes a fake in this process, which hands over each entry of its journal.
type pushed struct{ server *hostServer }

func newPushed(s *hostServer) observer { return pushed{s} }

func (pushed) catchUp()                             {}
func (pushed) modelCalled(script.Request, []string) {}
func (pushed) turnEnding(string, history.Outcome)   {}
func (pushed) sessionCreated(string)                {}

// Such a fake refuses only what is not valid, and the seat's start has checked that.
func (o pushed) hosted(fake *fake) {
	for _, gate := range o.server.gates {
		_, _ = fake.Hold(o.server.host.world.ctx, gate)
	}
	for _, fault := range o.server.faults {
		_ = fake.Inject(o.server.host.world.ctx, fault)
	}
}

// followed observes a fake in another process, whose script had the gates and faults.
type followed struct{ pushed }

func newFollowed(s *hostServer) observer { return followed{pushed{s}} }

func (o followed) modelCalled(script.Request, []string) { o.catchUp() }

func (o followed) hosted(f *fake) {
	w := o.server.host.world
	w.Go(func() {
		_ = f.Follow(w.ctx, 0, func(e control.Entry) { o.observe(f, e) }) // it ends with the fake
		o.server.mu.Lock()
		defer o.server.mu.Unlock()
		if o.server.url == "" {
			o.server.fakes = slices.DeleteFunc(o.server.fakes, func(other *fake) bool { return other == f })
		}
	})
}

// observe passes on an entry that is new, unless it is a helper's.
func (o followed) observe(f *fake, e control.Entry) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e.Seq > f.seen && slices.Contains(o.server.candidates(), f) {
		f.seen = e.Seq
		o.server.journal.observe(e)
	}
}

func (o followed) catchUp() {
	for _, f := range o.server.candidates() {
		f.mu.Lock()
		seen := f.seen
		f.mu.Unlock()
		entries, _ := f.Journal(o.server.host.world.ctx, seen) // a fake that has ended has told all it will
		for _, entry := range entries {
			o.observe(f, entry)
		}
	}
}

// inferred observes real OpenCode, which keeps no journal. A prompt is recorded when the model is
// first shown it, and an end when the rig causes it, which is never later than the seat can learn of it.
type inferred struct{ *journal }

func newInferred(s *hostServer) observer { return inferred{s.journal} }

func (inferred) hosted(*fake) {}
func (inferred) catchUp()     {}

func (j inferred) sessionCreated(session string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.createSession(session, "")
}

func (j inferred) modelCalled(request script.Request, prompts []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if _, known := j.children[request.Session]; !known {
		j.createSession(request.Session, request.Parent)
	}
	for _, text := range prompts {
		j.record(request.Session, history.Entry{Kind: history.Stored, Prompt: j.submit(request.Session, text).name, Text: text})
	}
	j.startTurn(request.Session)
	if len(prompts) > 0 {
		j.record(request.Session, history.Entry{Kind: history.Carried, Text: strings.Join(prompts, "\n")})
	}
}

func (j inferred) turnEnding(session string, outcome history.Outcome) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.endTurn(session, outcome)
}
