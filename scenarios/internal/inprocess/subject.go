// Package inprocess is the subject of the virtual tier: our connector and a fake
// OpenCode in this process, with a Go stand-in for the bridge's JavaScript.
package inprocess

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/seatcheck/seatcheck/connector"
	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
	"github.com/seatcheck/seatcheck/internal/exit"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// killedCode is what a shell reports for SIGKILL.
const killedCode = 137

// Subject starts seats in this process. The zero value is ready.
type Subject struct {
	// stores has the plugin storage of each seat's folder, which outlives a restart as a database does.
	stores sync.Map
}

// Start runs connector.Spawn on the launch's network.
func (s *Subject) Start(world context.Context, launch rig.Launch) (rig.Process, error) {
	if launch.Terminal || launch.Command != "" && launch.Command != "mcpx" {
		return nil, fmt.Errorf("a seat in this process has no terminal, and runs only spawn and mcpx: %w", errors.ErrUnsupported)
	}
	store, restarted := s.stores.LoadOrStore(launch.Dir, &plugin.MemoryStore{})
	if !restarted {
		context.AfterFunc(world, func() { s.stores.Delete(launch.Dir) })
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &process{launch: launch, terminate: cancel, exited: make(chan struct{})}
	p.network = &severable{network: launch.Network}
	p.opencode = &opencode{launch: launch, network: p.network, store: store.(plugin.Store)}
	go p.run(ctx)
	return p, nil
}

// A process is a seat with its fake.
type process struct {
	launch    rig.Launch
	network   *severable
	opencode  *opencode
	terminate context.CancelFunc

	exited chan struct{}
	code   int
}

func (p *process) run(ctx context.Context) {
	defer close(p.exited)
	defer p.terminate()
	stderr := p.output(p.launch.Stderr)
	flags, err := connector.ParseFlags(p.launch.Args)
	if err = exit.Usage(err); err == nil {
		if p.launch.Command == "mcpx" {
			flags = flags.WithoutMesh()
		}
		basics := []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + filepath.Join(p.launch.Dir, rig.HomeFolder)}
		err = connector.Spawn(ctx, connector.Options{
			Env: append(basics, p.launch.Environ...), Flags: flags, OpenCode: p.opencode,
			Dial: p.network.Dial, Listen: p.network.Listen,
			Stdout: p.output(p.launch.Stdout), Stderr: stderr, Logger: slog.New(slog.NewTextHandler(stderr, nil)),
		})
	}
	if err != nil {
		fmt.Fprintln(stderr, "seat:", err)
	}
	p.code = exit.Code(err)
	if p.network.sever() {
		p.code = killedCode
	}
}

// output falls silent when the seat is killed.
func (p *process) output(w io.Writer) io.Writer {
	return writerFunc(func(text []byte) (int, error) {
		if p.network.isSevered() {
			return len(text), nil
		}
		return w.Write(text)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(text []byte) (int, error) { return f(text) }

func (p *process) Terminate() { p.terminate() }

// Kill lets no clean-up be seen. Goroutines cannot be killed, so the seat is cut off
// from everything and then stopped, and what it wrote meanwhile is undone.
func (p *process) Kill() {
	select {
	case <-p.exited:
		return
	default:
	}
	restore := snapshot(p.launch.Dir)
	p.network.sever()
	p.terminate()
	<-p.exited
	restore()
}

func (p *process) Wait() int {
	<-p.exited
	return p.code
}
