package launch

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/seatcheck/seatcheck/connector/internal/host"
	"github.com/seatcheck/seatcheck/connector/internal/settings"
)

// catalogPatience allows for a cold OpenCode, which installs packages first.
const catalogPatience = 2 * time.Minute

// Model is one entry of OpenCode's catalog.
type Model struct {
	// ID is provider/model, as a pin names it.
	ID       string   `json:"id"`
	Variants []string `json:"variants"`
}

// Catalog lists the models of the OpenCode that a launch would run.
func Catalog(ctx context.Context, binary string, env []string, refresh bool, logger *slog.Logger) ([]Model, error) {
	version, err := probeVersion(ctx, binary, env)
	if err != nil {
		return nil, err
	}
	line, err := settings.LineOf(version)
	if err != nil {
		return nil, err
	}
	if line == 2 {
		if refresh {
			logger.Info("OpenCode 2.x has no command to refresh: this list is what a newly started server sees")
		}
		return servedCatalog(ctx, binary, env)
	}

	args := []string{"models", "--pure", "--verbose"}
	if refresh {
		args = append(args, "--refresh")
	}
	printed, err := capture(ctx, catalogPatience, binary, env, args...)
	if err != nil {
		return nil, err
	}
	return parseCatalog(printed)
}

// parseCatalog reads 1.x's verbose listing: a line with the id, then the model
// as JSON from a "{" in the first column. Other lines are notices.
func parseCatalog(printed string) ([]Model, error) {
	models := []Model{}
	for {
		before, _, found := strings.Cut(printed, "\n{")
		if !found {
			return models, nil
		}
		id := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
		printed = printed[len(before):]

		var details struct {
			Variants variantNames `json:"variants"`
		}
		decoder := json.NewDecoder(strings.NewReader(printed))
		if err := decoder.Decode(&details); err != nil {
			return nil, fmt.Errorf("cannot read what `opencode models` says about %.100q: %w", id, err)
		}
		printed = printed[decoder.InputOffset():]
		models = append(models, Model{ID: id, Variants: append([]string{}, details.Variants...)})
	}
}

// variantNames are the keys of an object, in OpenCode's order: from least effort to most.
type variantNames []string

func (names *variantNames) UnmarshalJSON(object []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(object))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return err
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err := errors.Join(err, decoder.Decode(new(json.RawMessage))); err != nil {
			return err
		}
		*names = append(*names, fmt.Sprint(name))
	}
	return nil
}

// servedCatalog asks a server that lives for this one question, as 2.x has no
// other listing with variants. Like a launch, it gets a database of its own.
func servedCatalog(ctx context.Context, binary string, env []string) ([]Model, error) {
	scratch, err := os.MkdirTemp("", "seat-models-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)

	password := settings.NewPassword()
	env = slices.Concat(env, []string{settings.PasswordVariable + "=" + password, "OPENCODE_DB=" + filepath.Join(scratch, "opencode.db")})
	var output tail
	server, err := startServer(settings.OpenCode{Binary: binary, Password: password}, env, "", &output)
	if err != nil {
		return nil, err
	}
	defer server.Stop()

	ctx, cancel := context.WithTimeout(ctx, catalogPatience)
	defer cancel()
	client := host.NewClient(2, server.URL(), password, (&net.Dialer{}).DialContext)
	defer client.Close()
	listed, err := backoff.Retry(ctx, func() ([]host.Model, error) {
		if isClosed(server.exited) {
			return nil, backoff.Permanent(fmt.Errorf("it ended with %s%s", server.command.ProcessState, output.quote()))
		}
		listed, err := client.Models(ctx)
		if refusal, answered := errors.AsType[*host.StatusError](err); answered && refusal.Status != http.StatusServiceUnavailable {
			return nil, backoff.Permanent(err)
		}
		return listed, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)))
	if err != nil {
		return nil, fmt.Errorf("OpenCode's server did not list its models: %w", err)
	}
	models := []Model{}
	for _, model := range listed {
		models = append(models, Model{ID: model.ID, Variants: append([]string{}, model.Variants...)})
	}
	return models, nil
}
