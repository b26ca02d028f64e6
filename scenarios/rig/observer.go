package rig

import (
	"strings"

	"github.com/seatcheck/seatcheck/fakeopencode/control"
	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/scenarios/history"
)

// An observer is how the history learns what one host does.
type observer interface {
	hosted(control.Control)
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
func (o pushed) hosted(fake control.Control) {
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

func (o followed) hosted(fake control.Control) {
	w := o.server.host.world
	w.Go(func() { _ = fake.Follow(w.ctx, 0, o.server.journal.observe) })
}

func (o followed) catchUp() {
	if fake, journal := o.server.controlled(), o.server.journal; fake != nil {
		entries, _ := fake.Journal(journal.world.ctx, journal.position()) // a fake that has ended has told all it will
		for _, entry := range entries {
			journal.observe(entry)
		}
	}
}

// inferred observes real OpenCode, which keeps no journal. A prompt is recorded when the model is
// first shown it, and an end when the rig causes it, which is never later than the seat can learn of it.
type inferred struct{ *journal }

func newInferred(s *hostServer) observer { return inferred{s.journal} }

func (inferred) hosted(control.Control) {}
func (inferred) catchUp()               {}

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
