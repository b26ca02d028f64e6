package mcpx

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/host"
)

const (
	logLimit = "40"
	// readTimeout keeps a daemon that hangs from holding a turn, and its batch, for good. It
	// allows for MCP servers that must start first. A script has the daemon's own limit.
	readTimeout = 2 * time.Minute
)

// A job is one tool call, in the daemon's terms and in the binary's.
type job struct {
	path string
	// body makes the request a POST.
	body   any
	render func(reply []byte) (string, error)
	args   []string
}

// serve gives a job to whichever the backend setting allows.
func (m *Integration) serve(ctx context.Context, call host.Call, j job) (string, error) {
	if j.body == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, readTimeout, fmt.Errorf("no answer within %s", readTimeout))
		defer cancel()
	}
	if m.config.backend == binaryOnly {
		return m.runBinary(ctx, call, j, errors.New("MCPX_PLUGIN_BACKEND is cli"))
	}
	found := m.finder.current(ctx)
	if found.target == "" {
		return m.runBinary(ctx, call, j, errors.New("no mcpx daemon was found for this directory"))
	}
	reply, err := m.finder.call(ctx, found.target, j.path, j.body)
	if refused, ok := errors.AsType[*refusal](err); ok && refused.status == http.StatusNotFound && j.body != nil {
		return m.runBinary(ctx, call, j, errors.New("the mcpx daemon is too old to run scripts"))
	}
	if err != nil {
		return "", err
	}
	text, err := j.render(reply)
	if err != nil {
		return "", fmt.Errorf("cannot read the mcpx daemon's answer: %w", err)
	}
	if found.reason == guess && m.config.annotate {
		text += fmt.Sprintf("\n\n[mcpx: answered by %s, one of %d daemons that could serve this directory]", oneLine(found.label()), found.matches)
	}
	return text, nil
}

func (m *Integration) runBinary(ctx context.Context, call host.Call, j job, why error) (string, error) {
	switch {
	case m.config.backend == daemonOnly:
		return "", why
	case m.config.bin == "":
		return "", fmt.Errorf("%w, and MCPX_PLUGIN_BIN names no binary to use instead", why)
	}
	output, err := m.finder.ladder.binary.run(ctx, call.Session, j.args...)
	return cmp.Or(strings.TrimSpace(string(output)), noOutput), err
}

// notAFlag keeps a model's word from passing for an option of the binary.
func notAFlag(argument, value string) error {
	if strings.HasPrefix(value, "-") {
		return fmt.Errorf("argument %q cannot start with a dash", argument)
	}
	return nil
}

type discoverArgs struct {
	Namespace string `json:"namespace,omitempty" jsonschema:"The namespace whose functions to declare. Without it, all namespaces are listed."`
}

func (m *Integration) discover(ctx context.Context, call host.Call, args discoverArgs) (string, error) {
	if args.Namespace == "" {
		return m.serve(ctx, call, job{path: "/v1/namespaces", render: renderNamespaces, args: []string{"ls"}})
	}
	if err := notAFlag("namespace", args.Namespace); err != nil {
		return "", err
	}
	return m.serve(ctx, call, job{
		path: withQuery("/v1/types", "ns", args.Namespace), args: []string{"types", args.Namespace},
		render: func(reply []byte) (string, error) { return cmp.Or(string(reply), noOutput), nil },
	})
}

type execArgs struct {
	Source string `json:"source" jsonschema:"The TypeScript to run. mcpx_discover declares what it can call."`
}

type execRequest struct {
	Source  string `json:"source"`
	Options struct {
		Output  string `json:"output"`
		Session string `json:"session"`
	} `json:"options"`
}

func (m *Integration) exec(ctx context.Context, call host.Call, args execArgs) (string, error) {
	request := execRequest{Source: args.Source}
	request.Options.Output, request.Options.Session = "structured", call.Session
	// A space means nothing to TypeScript, and keeps the source from passing for an option.
	if strings.HasPrefix(args.Source, "-") {
		args.Source = " " + args.Source
	}
	return m.serve(ctx, call, job{path: "/v1/exec", body: request, render: renderRun, args: []string{"exec", args.Source}})
}

// subject is what can be observed.
type subject string

var subjects = []subject{"log", "calls", "errors", "servers", "slowest"}

type observeArgs struct {
	What  subject `json:"what" jsonschema:"The log, or one of the statistics."`
	Since string  `json:"since,omitempty" jsonschema:"How far back to look: a duration such as 15m, or an RFC 3339 time."`
}

func (m *Integration) observe(ctx context.Context, call host.Call, args observeArgs) (string, error) {
	if err := notAFlag("since", args.Since); err != nil {
		return "", err
	}
	j := job{path: withQuery("/v1/stats", "by", string(args.What), "since", args.Since), args: []string{"stats", string(args.What)}}
	if args.What == "log" {
		j = job{path: withQuery("/v1/log", "limit", logLimit, "since", args.Since), args: []string{"log", "--limit", logLimit}}
	}
	if args.Since != "" {
		j.args = append(j.args, "--since", args.Since)
	}
	j.render = func(reply []byte) (string, error) {
		var indented bytes.Buffer
		err := json.Indent(&indented, bytes.TrimSpace(reply), "", "  ")
		return indented.String(), err
	}
	return m.serve(ctx, call, j)
}
