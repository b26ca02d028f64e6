package bunhost

import (
	"errors"
	"os"
	"os/exec"
	"sync"

	"github.com/creachadair/jrpc2/channel"
)

// startLinked starts cmd with a pipe each way as its descriptors 3 and 4.
func startLinked(cmd *exec.Cmd) (channel.Channel, error) {
	theirIn, ourOut, inErr := os.Pipe()
	ourIn, theirOut, outErr := os.Pipe()
	defer theirIn.Close()
	defer theirOut.Close()
	cmd.ExtraFiles = []*os.File{theirIn, theirOut}
	err := errors.Join(inErr, outErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, ourIn.Close(), ourOut.Close())
	}
	return channel.Line(ourIn, &pipes{in: ourIn, out: ourOut}), nil
}

// pipes is the fake's ends of the link, as a writer that never waits. Bun reads nothing
// while it writes, and neither does jrpc2, so two full pipes would stop both for good.
type pipes struct {
	in, out *os.File

	mu       sync.Mutex
	unsent   []byte
	draining bool
}

func (p *pipes) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unsent = append(p.unsent, data...)
	if !p.draining {
		p.draining = true
		go p.drain()
	}
	return len(data), nil
}

func (p *pipes) drain() {
	for data := p.take(); len(data) > 0; data = p.take() {
		_, _ = p.out.Write(data) // If Bun is gone, the reading end says so.
	}
}

// take empties the queue. If that was empty already, the next Write starts a new drain.
func (p *pipes) take() (data []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	data, p.unsent, p.draining = p.unsent, nil, len(p.unsent) > 0
	return data
}

func (p *pipes) Close() error { return errors.Join(p.out.Close(), p.in.Close()) }
