package seat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/host"
)

const (
	// bootLimit is the manager's readiness window. A cold OpenCode can use most of it.
	bootLimit     = 2 * time.Minute
	listingPeriod = 250 * time.Millisecond
)

var errBootLimit = errors.New("OpenCode was not ready within two minutes")

// boot takes the seat from nothing to its join. Each step waits for the one before,
// so a seat that is on the roster has its hooks, its model and its session.
func (s *Seat) boot() error {
	ctx, cancel := context.WithTimeoutCause(s.ending, bootLimit, errBootLimit)
	defer cancel()
	if err := s.openControl(); err != nil {
		return err
	}
	client, err := s.startServer(ctx)
	if err != nil {
		return err
	}
	if err := s.Host.AwaitBridge(ctx); err != nil {
		return err
	}
	if err := s.checkPin(ctx, client); err != nil {
		return err
	}
	session, err := s.createSession(ctx)
	if err != nil {
		return err
	}
	if err := s.announce(session); err != nil {
		return err
	}
	if s.courier != nil && !s.join() {
		return nil
	}
	return s.server.Ready(session)
}

// join starts the mesh link, and reports false if the seat is ending instead. A seat
// with a TUI waits for the join: the TUI would cover the log that says what is wrong.
func (s *Seat) join() bool {
	if s.ending.Err() != nil {
		return false
	}
	s.courier.join()
	if s.Settings.OpenCode.Headless {
		return true
	}
	_, err := s.Mesh.Await(s.ending)
	return err == nil
}

func (s *Seat) startServer(ctx context.Context) (*host.Client, error) {
	env, err := serverEnv(s.Settings, s.Host.Line())
	if err != nil {
		return nil, err
	}
	server, err := s.OpenCode.Start(ctx, s.Settings, append(env, s.link.Env()...))
	if err != nil {
		return nil, err
	}
	s.server = server
	// Not sooner: a launch that is refused must leave the folder's member as it is.
	if err := s.Settings.SaveMember(); err != nil {
		return nil, err
	}
	client := host.NewClient(s.Host.Line(), server.URL(), s.Settings.OpenCode.Password, s.Dial)
	s.followUnloads()
	s.Host.Connect(client)
	s.Go(s.watch)
	return client, nil
}

// followUnloads ends a 1.x seat whose instance is disposed of. On 2.x, where that is
// how a location reloads, the seat goes on if it gets its hooks back.
func (s *Seat) followUnloads() {
	unloaded := make(chan struct{}, 1)
	s.Host.Observe(func(event host.Event) {
		if _, ok := event.(host.Unloaded); !ok {
			return
		}
		if s.Host.Line() == 1 {
			s.Log.Info("OpenCode has disposed of the seat's instance")
			s.End(nil)
			return
		}
		select {
		case unloaded <- struct{}{}:
		default:
		}
	})
	s.Go(func(context.Context) {
		for s.ending.Err() == nil {
			select {
			case <-unloaded:
				s.reload()
			case <-s.ending.Done():
			}
		}
	})
}

func (s *Seat) reload() {
	ctx, cancel := context.WithTimeoutCause(s.ending, bootLimit, errBootLimit)
	defer cancel()
	if err := s.Host.AwaitBridge(ctx); err != nil {
		s.End(fmt.Errorf("load the seat's plugin again: %w", err))
	} else if s.courier != nil {
		s.courier.doubt() // No events came while the plugin was away.
	}
}

// checkPin refuses a pinned model that this very server does not list.
func (s *Seat) checkPin(ctx context.Context, client *host.Client) error {
	pin := s.Settings.OpenCode.Model
	if pin == "" {
		return nil
	}
	listing, catalog := "/provider", "opencode models --pure --verbose"
	if s.Host.Line() == 2 {
		listing, catalog = "/api/model", "opencode models"
	}
	provider, _, _ := strings.Cut(pin, "/")
	settled := time.Now().Add(s.Settings.OpenCode.ModelListSettle)
	for {
		models, err := client.Models(ctx)
		if err != nil {
			return fmt.Errorf("look for model %q in the server's %s listing: %w", pin, listing, err)
		}
		if slices.ContainsFunc(models, func(m host.Model) bool { return m.ID == pin }) {
			return nil
		}
		// 2.x may list a provider late. Once it does, it lists all of its models.
		listed := slices.ContainsFunc(models, func(m host.Model) bool { return strings.HasPrefix(m.ID, provider+"/") })
		if s.Host.Line() == 1 || listed || !time.Now().Before(settled) {
			return fmt.Errorf("model %q is not in the running OpenCode server's %s listing; "+
				"the CLI catalog (`%s`, or `seat models`) shows the ids, but only that listing proves that this server has one",
				pin, listing, catalog)
		}
		select {
		case <-time.After(listingPeriod):
		case <-ctx.Done():
		}
	}
}

func (s *Seat) createSession(ctx context.Context) (string, error) {
	title := "mcpx"
	if me := s.Settings.Identity; s.Settings.Mesh {
		title = "cotal:" + me.Space + ":" + me.Name
	}
	session, err := s.Host.CreateSession(ctx, title)
	if err != nil {
		return "", fmt.Errorf("create the seat's session: %w", err)
	}
	return session.ID, nil
}

// announce tells whoever launched the seat where its session is.
func (s *Seat) announce(session string) error {
	fmt.Fprintf(s.Stderr, "[cotal-session] %s\n", session)
	if s.Settings.OpenCode.Headless {
		address, err := url.Parse(s.server.URL())
		if err != nil {
			return err
		}
		line, err := json.Marshal(struct {
			Port    json.Number `json:"port"`
			Session string      `json:"session"`
		}{json.Number(address.Port()), session})
		if err != nil {
			return err
		}
		fmt.Fprintf(s.Stdout, "[cotal-serve] %s\n", line)
	}
	return nil
}
