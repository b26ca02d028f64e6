package fidelity

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/internal/opencodeid"
	"github.com/seatcheck/seatcheck/internal/realopencode"
)

// A Player is the client in a case, and writes down all that it sees. Its
// methods are for the case's own goroutine. One that fails ends the case.
type Player struct {
	// Stream is the server's main event stream. A cold case has none.
	*Stream

	ctx       context.Context
	host      *host
	ids       opencodeid.Generator
	muted     bool
	entries   []entry
	streams   []*Stream
	exchanges []exchange
}

// stopped is the panic that ends a case early.
type stopped struct{ error }

// Fail ends the case, which then counts as not played.
func (p *Player) Fail(format string, args ...any) {
	panic(stopped{fmt.Errorf(format, args...)})
}

func (p *Player) must(err error) {
	if err != nil {
		p.Fail("%w", err)
	}
}

func (p *Player) wait(what string, done <-chan struct{}) {
	select {
	case <-done:
	case <-p.ctx.Done():
		p.Fail("gave up waiting for %s", what)
	}
}

// Poll waits for what no event announces.
func (p *Player) Poll(what string, done func() bool) {
	for !done() {
		pause := make(chan struct{})
		time.AfterFunc(10*time.Millisecond, func() { close(pause) })
		p.wait(what, pause)
	}
}

// Note adds an observation of the case's own: anything that encodes as JSON.
func (p *Player) Note(label string, value any) { p.record("note", label, value) }

func (p *Player) record(track, label string, value any) {
	if !p.muted {
		p.entries = append(p.entries, entry{Track: track, Label: label, Value: value})
	}
}

// Unrecorded runs steps that only prepare for what the case is about.
func (p *Player) Unrecorded(steps func()) {
	was := p.muted
	p.Sync()
	p.muted = true
	steps()
	p.Sync()
	p.muted = was
}

// Sync takes in every event that the server has sent so far, so that a later
// wait sees only later events.
func (p *Player) Sync() {
	if p.Stream != nil {
		p.catchUp()
	}
	for _, request := range p.host.model.takeRequests() {
		p.record("model", "call", describeCall(request))
	}
}

// MessageID mints an id in the server's time-ordered form.
func (p *Player) MessageID() string { return p.ids.Ascending(opencodeid.Message) }

// Expand replaces $WORK and $MODEL.
func (p *Player) Expand(text string) string { return p.host.expand(text) }

// Write saves a file under $WORK.
func (p *Player) Write(name, text string) { p.must(p.host.write(name, text)) }

// NewLines returns the whole lines that a file under $WORK has gained since it was last
// asked for. A missing file has none.
func (p *Player) NewLines(name string) string {
	data, err := os.ReadFile(filepath.Join(p.host.work, name))
	if !errors.Is(err, fs.ErrNotExist) {
		p.must(err)
	}
	data = data[p.host.followed[name] : bytes.LastIndexByte(data, '\n')+1]
	p.host.followed[name] += len(data)
	return string(data)
}

// Server is the running server, which it starts if need be.
func (p *Player) Server() *realopencode.Server {
	p.must(p.host.serve(p.ctx))
	return p.host.server
}

// StopServer ends a cold case's server with SIGTERM. The next request starts another.
func (p *Player) StopServer() { p.host.stop() }

// Run runs the executable to its end, in the server's folder and environment, and records
// its stdout and exit code.
func (p *Player) Run(args ...string) {
	var stdout bytes.Buffer
	options := p.host.options
	cmd := exec.CommandContext(p.ctx, p.host.Path, args...)
	cmd.Dir, cmd.Stdout = options.Dir, &stdout
	cmd.Env = slices.Concat(realopencode.Environment(options.Home),
		[]string{"OPENCODE_CONFIG_CONTENT=" + string(options.Config)}, options.Env)
	if err := cmd.Run(); cmd.ProcessState == nil || p.ctx.Err() != nil {
		p.Fail("opencode %v: %w", args, err)
	}
	p.record("command", fmt.Sprint(args), struct {
		Stdout string `json:"stdout"`
		Exit   int    `json:"exit"`
	}{stdout.String(), cmd.ProcessState.ExitCode()})
}
