package rig

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/seatcheck/seatcheck/scenarios/history"
)

// Seat is one connector with its host. Its identity stays the same over restarts,
// and its spec may be changed before each.
type Seat struct {
	SeatSpec
	Actor, UID string
	// Dir is the seat's scratch folder.
	Dir  string
	Host *Host
	Link *Link
	// Boot is the boot prompt, once a seat that has one was started.
	Boot *Message

	world        *World
	lives        int
	life         *life
	hasConsumers atomic.Bool
	// makesItsConsumers keeps the rig from making them first, under a short ack wait.
	makesItsConsumers bool
	// log is what it has printed in all of its lives.
	log output
}

// life is one run of a seat.
type life struct {
	process        Process
	began          int // the step of its start
	stdout, stderr output
	// over is set by whichever comes first of a crash and an exit, so that one of them is recorded.
	over   atomic.Bool
	exited chan struct{}
	code   int
}

// AddSeat describes a further seat, which is not started yet.
func (w *World) AddSeat(spec SeatSpec) *Seat {
	number := len(w.seats) + 1
	if number == 1 {
		spec.Name, spec.Role = cmp.Or(spec.Name, DefaultName), cmp.Or(spec.Role, DefaultRole)
	}
	spec.Name, spec.Line = cmp.Or(spec.Name, "seat"+strconv.Itoa(number)), cmp.Or(spec.Line, w.Line)
	env := map[string]string{} // a scenario's spec is shared by all of its runs
	maps.Copy(env, spec.Env)
	spec.Env = env

	s := &Seat{SeatSpec: spec, Actor: "seat" + strconv.Itoa(number), UID: fmt.Sprintf("uid%023d", number), world: w}
	s.Dir = filepath.Join(w.Dir, s.Actor)
	check(os.Mkdir(s.Dir, 0o700))
	s.Host = newHost(s)
	s.Link = w.newLink(s.Name, s)
	w.seats = append(w.seats, s)
	return s
}

// SeatNamed finds a seat.
func (w *World) SeatNamed(name string) *Seat {
	i := slices.IndexFunc(w.seats, func(s *Seat) bool { return s.Name == name })
	if i < 0 {
		check(fmt.Errorf("no seat is named %q", name))
	}
	return w.seats[i]
}

// Principal is the seat's owner and actor.
func (s *Seat) Principal() string { return Owner + "." + s.Actor }

func (s *Seat) isFor(m history.Message) bool {
	return m.Kind == history.DM && m.To == s.Name || m.Kind == history.RoleRequest && m.To == s.Role
}

// owes reports whether the broker keeps a message that is sent now until the seat has had it.
// A role request waits in its stream, but a consumer of DMs starts at what is new.
func (s *Seat) owes(m history.Message) bool {
	return s.isFor(m) && (m.Kind == history.RoleRequest || s.hasConsumers.Load())
}

// Start starts the seat, or starts it again, and does not wait for it.
func (s *Seat) Start() {
	w := s.world
	s.kill()                               // a seat that exited may have left its host behind
	_, provisioned := s.Env["COTAL_CREDS"] // UseCreds has done that
	if w.AckWait != StandardAckWait && w.Broker.Up() && !w.Broker.spec.Bare && !provisioned && !s.makesItsConsumers {
		s.Provision()
	}
	if s.Control {
		check(os.RemoveAll(s.UseControl())) // A manager gives each launch a free path.
	}
	if s.Managed {
		w.Manager.start()
	}
	s.lives++
	l := &life{began: len(w.History().Entries), exited: make(chan struct{})}
	w.Record(history.Entry{Kind: history.SeatStarted, Seat: s.Name})
	s.Link.newLife()
	if !s.hasEventPlane() {
		s.ExcuseFrames()
	}
	if s.lives == 1 && s.BootPrompt != "" {
		s.Boot = w.newMessage(history.Message{Kind: history.BootPrompt, To: s.Name, Text: s.BootPrompt})
		w.Record(history.Entry{Kind: history.Sent, Seat: s.Name, Message: s.Boot.Name})
	}
	server := s.Host.renew()
	spec := s.SeatSpec
	if s.lives > 1 {
		spec.Gates, spec.Faults = nil, nil
	}
	check(spec.validate())
	server.gates, server.faults = spec.Gates, spec.Faults
	l.process = must(w.subject.Start(w.ctx, Launch{
		SeatSpec: spec, Environ: s.environ(), Dir: s.Dir, Scratch: w.Dir, Network: w.Network,
		Model: server, Hosted: server.hosted, Observe: server.journal.observe,
		Stdout: &watchedOutput{kept: &l.stdout, server: server, stdout: true}, Stderr: &watchedOutput{kept: &l.stderr, server: server},
	}))
	s.life = l
	w.Go(func() {
		l.code = l.process.Wait()
		s.Link.drain()
		if !l.over.Swap(true) {
			w.Record(history.Entry{Kind: history.SeatExited, Seat: s.Name, Detail: strconv.Itoa(l.code)})
		}
		close(l.exited)
	})
	w.Settle()
}

// Join starts the seat and waits until it is on the mesh.
func (s *Seat) Join() {
	s.Start()
	s.AwaitJoin()
}

// Entries lists the seat's entries of the given kinds in its present, or last, life.
func (s *Seat) Entries(kinds ...history.Kind) []history.Entry {
	if s.life == nil {
		return nil
	}
	return slices.DeleteFunc(s.world.History().Since(s.life.began, kinds...), func(e history.Entry) bool { return e.Seat != s.Name })
}

// Joined reports whether the seat has written its presence in this life.
func (s *Seat) Joined() bool { return s.Status() != "" }

// Status is the status that the seat last wrote to presence in this life.
func (s *Seat) Status() string {
	if writes := s.Entries(history.Presence); len(writes) > 0 {
		return writes[len(writes)-1].Detail
	}
	return ""
}

// Running reports whether the seat was started and has not ended.
func (s *Seat) Running() bool { return s.life != nil && !s.life.over.Load() }

// Stopping reports whether a stop has begun and the seat has not ended yet.
func (s *Seat) Stopping() bool { return s.Running() && len(s.Entries(history.StopBegan)) > 0 }

// Process is the subject's handle on the seat's present, or last, life.
func (s *Seat) Process() Process { return s.life.process }

// Terminate sends SIGTERM, and does not wait for the seat to end.
func (s *Seat) Terminate() {
	s.world.Record(history.Entry{Kind: history.StopBegan, Seat: s.Name, Detail: "signal"})
	s.life.process.Terminate()
	s.world.Settle()
}

// Stop is [Seat.Terminate] that waits, and returns the exit code.
func (s *Seat) Stop() int {
	s.Terminate()
	return s.ExitCode()
}

// ExitCode waits for the seat to end.
func (s *Seat) ExitCode() int {
	s.world.Await("the seat to exit", func() bool { return !s.Running() })
	<-s.life.exited
	return s.life.code
}

// Crash kills the seat and its host.
func (s *Seat) Crash() {
	if !s.life.over.Swap(true) {
		s.world.Record(history.Entry{Kind: history.SeatCrashed, Seat: s.Name})
	}
	s.kill()
	s.world.Settle()
}

func (s *Seat) kill() {
	if s.life == nil {
		return
	}
	s.life.over.Store(true)
	s.Host.forget()
	s.Link.sever(false)
	s.life.process.Kill()
	<-s.life.exited
}

// Log is what the seat has printed in all of its lives, with both streams in order.
func (s *Seat) Log() string { return s.log.String() }

// Stdout is what the seat has printed there in this life.
func (s *Seat) Stdout() string { return s.life.stdout.String() }

// Output is all that the seat has printed in this life.
func (s *Seat) Output() string {
	if s.life == nil {
		return ""
	}
	return s.life.stdout.String() + s.life.stderr.String()
}
