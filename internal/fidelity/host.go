package fidelity

import (
	"context"
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/script"
	"github.com/seatcheck/seatcheck/internal/mockmodel"
	"github.com/seatcheck/seatcheck/internal/realopencode"
)

// A side is one of the two executables under comparison.
type side struct {
	realopencode.Binary
	fake bool
}

// startPatience is how long a server has to start and to get through its first turn.
const startPatience = 3 * time.Minute

// patience is how long a case may take after that. It ends only a case that has gone wrong.
func (c Case) patience() time.Duration {
	if c.Slow || c.Cold {
		return 5 * time.Minute
	}
	return 90 * time.Second
}

// A host is a side in its scratch folder, with its model.
type host struct {
	side
	work     string
	options  realopencode.Options
	model    *model
	endpoint *httptest.Server
	server   *realopencode.Server // nil until it is needed
	warm     bool
	// hidden holds the sessions that are no business of the case in play.
	hidden []string
	// followed holds how many bytes of a file have been read by [Player.NewLines].
	followed map[string]int
}

func newHost(s side, setup *Setup) (*host, error) {
	work, err := os.MkdirTemp("", "fidelity-")
	if err != nil {
		return nil, err
	}
	h := &host{side: s, work: work, model: new(model), followed: map[string]int{}}
	if s.fake {
		h.endpoint = httptest.NewServer(script.Handler(h.model))
	} else {
		h.endpoint = httptest.NewServer(mockmodel.Handler(s.Line, h.model))
	}
	if setup == nil {
		setup = new(Setup)
	}
	if err := h.furnish(setup); err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}

func (h *host) furnish(setup *Setup) error {
	// OpenCode reports paths with their links resolved.
	work, err := filepath.EvalSymlinks(h.work)
	if err != nil {
		return err
	}
	h.work = work
	config, err := realopencode.Config(h.Line, "$MODEL", setup.Config)
	h.options = realopencode.Options{
		Home:   filepath.Join(work, "home"),
		Dir:    filepath.Join(work, "project"),
		Config: []byte(h.expand(string(config))),
		// Both sides get these, so that a command sees the same environment.
		Env: []string{"FAKEOPENCODE_VERSION=" + h.Version, "FAKEOPENCODE_SCRIPT=" + filepath.Join(work, "script.yaml")},
	}
	for _, variable := range setup.Env {
		h.options.Env = append(h.options.Env, h.expand(variable))
	}
	err = errors.Join(err, os.Mkdir(h.options.Home, 0o700), os.Mkdir(h.options.Dir, 0o700),
		h.write("script.yaml", "version: 1\nremote: $MODEL\nuserShell: true\n"))
	for name, text := range setup.Files {
		err = errors.Join(err, h.write(name, text))
	}
	return err
}

func (h *host) write(name, text string) error {
	path := filepath.Join(h.work, name)
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(h.expand(text)), 0o600))
}

func (h *host) expand(text string) string {
	return strings.NewReplacer("$WORK", h.work, "$MODEL", h.endpoint.URL+"/v1").Replace(text)
}

func (h *host) hides(text string) bool {
	return slices.ContainsFunc(h.hidden, func(id string) bool { return strings.Contains(text, id) })
}

// serve starts the server unless it runs. It outlives ctx, which bounds the start.
func (h *host) serve(ctx context.Context) error {
	if h.server != nil {
		return nil
	}
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	server, err := h.Serve(life, h.options)
	h.server = server
	return err
}

func (h *host) stop() {
	if h.server != nil {
		h.server.Stop()
		h.server = nil
	}
}

func (h *host) close() {
	h.stop()
	h.endpoint.Close()
	_ = os.RemoveAll(h.work) // A leftover in the temporary folder spoils no result.
}
