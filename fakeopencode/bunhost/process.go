package bunhost

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/channel"
	"github.com/creachadair/jrpc2/handler"

	"github.com/seatcheck/seatcheck/fakeopencode/plugin"
)

//go:embed js/*.js
var sources embed.FS

// exitGrace is how long the plugins' exit handlers get.
const exitGrace = time.Second

// process is Bun and the link to it.
type process struct {
	cmd      *exec.Cmd
	link     *jrpc2.Server
	pipes    channel.Channel
	stopping atomic.Bool
	// ready is closed when Bun can be called, and done when it has ended.
	ready, done chan struct{}

	lastID atomic.Int64
	scopes sync.Map // by id, the *scope of each plugin that is set up
	calls  sync.Map // by id, the plugin.Call of each tool that is running
}

// start starts Bun, and does not wait until it is ready.
func (h *Host) start(project plugin.Project) (*process, error) {
	bun, err := exec.LookPath(cmp.Or(h.Bun, "bun"))
	if err != nil {
		return nil, fmt.Errorf("JavaScript plugins need Bun (npm install -g bun, or see https://bun.sh): %w", err)
	}
	dir, err := os.MkdirTemp("", "fakeopencode-")
	if err != nil {
		return nil, err
	}
	if err := os.CopyFS(dir, sources); err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	// The real server reads no bunfig.toml or .env, and installs nothing on import.
	// --no-orphans ends Bun with the fake even while a plugin blocks the event loop.
	cmd := exec.Command(bun, "--no-orphans", "--no-install", "--no-env-file", "--config="+os.DevNull, //nolint:noctx // it lives until Close
		filepath.Join(dir, "js", "main.js"), strconv.Itoa(project.Line))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = h.Dir, append([]string{}, project.Env...), h.Stdout, h.Stderr
	cmd.WaitDelay = exitGrace
	link, err := startLinked(cmd)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start %s: %w", bun, err), os.RemoveAll(dir))
	}

	p := &process{cmd: cmd, pipes: link, ready: make(chan struct{}), done: make(chan struct{})}
	removeSources := sync.OnceFunc(func() { _ = os.RemoveAll(dir) })
	methods := p.methods()
	methods["ready"] = onNotice(sync.OnceFunc(func() {
		removeSources()
		close(p.ready)
	}))
	methods["interrupted"] = onNotice(h.Interrupted)
	p.link = jrpc2.NewServer(methods, &jrpc2.ServerOptions{AllowPush: true, Concurrency: math.MaxInt32}).Start(link)
	go func() {
		_ = cmd.Wait() // ProcessState has the outcome
		removeSources()
		if !p.stopping.Load() && h.Exited != nil && isClosed(p.ready) {
			h.Exited(cmd.ProcessState)
		}
		p.hangUp()
		close(p.done)
	}()
	return p, nil
}

// await returns once Bun can be called.
func (p *process) await(ctx context.Context) error {
	select {
	case <-p.ready:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-p.done:
	}
	if isClosed(p.ready) {
		return fmt.Errorf("%s has ended (%v)", p.cmd.Path, p.cmd.ProcessState)
	}
	return fmt.Errorf("%s ended before it was ready (%v); plugins need Bun 1.4 or later", p.cmd.Path, p.cmd.ProcessState)
}

func onNotice(notice func()) handler.Func {
	return func(context.Context, *jrpc2.Request) (any, error) {
		if notice != nil {
			notice()
		}
		return struct{}{}, nil
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// hangUp stops the link from its reading side: jrpc2's Stop panics if a message is just arriving.
func (p *process) hangUp() { _ = p.pipes.Close() }

// stop closes the link, at which Bun exits, and kills it if it does not.
func (p *process) stop() {
	p.stopping.Store(true)
	kill := time.AfterFunc(exitGrace, func() { _ = p.cmd.Process.Kill() })
	defer kill.Stop()
	p.hangUp()
	<-p.done
}

// ask calls a method of js/main.js. What a plugin throws comes back as a *thrown.
func (p *process) ask(ctx context.Context, method string, params, result any) error {
	if err := p.await(ctx); err != nil {
		return err
	}
	response, err := p.link.Callback(ctx, method, params)
	if failure, ok := errors.AsType[*jrpc2.Error](err); ok {
		return newThrown(failure)
	}
	if err != nil || result == nil {
		return err
	}
	return response.UnmarshalResult(result)
}

// tell sends a notification. If Bun is gone, nobody is left to need it.
func (p *process) tell(method string, params any) {
	_ = p.link.Notify(context.Background(), method, params)
}
