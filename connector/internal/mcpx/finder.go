package mcpx

import (
	"context"
	"errors"
	"log/slog"
	"time"
)

// rereadAfter is how long a stored choice is believed. Another seat in the directory may change it.
const rereadAfter = 5 * time.Second

// A finder knows the present daemon, and searches again only when it has cause.
type finder struct {
	ladder ladder
	store  store
	log    *slog.Logger
	// announce hears of every finding that differs from the one before. It must not wait.
	announce func(finding)

	// turn guards what follows. It is a channel because its holder waits for daemons.
	turn      chan struct{}
	found     finding
	notBefore time.Time
	held      target
	stored    choice
	readAt    time.Time
	// listed is the list last shown to the model, which a selection's index refers to.
	listed []candidate
}

// with runs do alone. It does not run it if ctx ends first.
func (f *finder) with(ctx context.Context, do func() error) error {
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
		return do()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// current is the daemon to use now. Its target is empty if there is none.
func (f *finder) current(ctx context.Context) (found finding) {
	_ = f.with(ctx, func() error {
		changed := time.Since(f.readAt) >= rereadAfter && f.reread(ctx)
		if changed || f.found.target == "" && !time.Now().Before(f.notBefore) {
			f.search(ctx)
		}
		found = f.found
		return nil
	})
	return found
}

// reread keeps what it knew if the storage does not answer, as during a reload of the plugins.
func (f *finder) reread(ctx context.Context) (changed bool) {
	ctx, cancel := context.WithTimeout(ctx, rereadAfter)
	defer cancel()
	stored, err := f.store.load(ctx)
	if err != nil {
		return false
	}
	changed, f.stored, f.readAt = stored != f.stored, stored, time.Now()
	return changed
}

// search outlives its caller, which would else leave healthy daemons looking dead. Every rung has a time limit.
func (f *finder) search(ctx context.Context) {
	f.settle(f.ladder.climb(context.WithoutCancel(ctx), f.recall))
}

func (f *finder) settle(found finding) {
	if found.target == "" {
		f.notBefore = time.Now().Add(f.ladder.config.discoveryRetry)
	}
	if found != f.found {
		f.found = found
		f.announce(found)
	}
}

func (f *finder) recall(ctx context.Context) target {
	healthy := func(daemon target) bool { return daemon != "" && f.ladder.client.check(ctx, daemon) == nil }
	switch {
	case healthy(f.held):
		return f.held
	case healthy(f.stored.target):
		return f.stored.target
	case f.stored.target != "" && f.stored.scope == untilGone:
		if err := f.store.erase(ctx); err != nil {
			f.log.Warn("mcpx: cannot forget a daemon that has gone", "daemon", f.stored.target.String(), "cause", err)
		} else {
			f.stored = choice{}
		}
	}
	return ""
}

// call speaks to a daemon, and gives it up if it does not answer. A pinned daemon is never given up.
func (f *finder) call(ctx context.Context, daemon target, path string, body any) ([]byte, error) {
	reply, err := f.ladder.client.call(ctx, daemon, path, body)
	if errors.Is(err, errUnreachable) && ctx.Err() == nil {
		_ = f.with(ctx, func() error {
			if f.found.target == daemon && f.found.reason != explicit {
				f.settle(finding{reason: none})
			}
			return nil
		})
	}
	return reply, err
}

// list surveys afresh whichever rung found the present daemon, and includes that one.
func (f *finder) list(ctx context.Context) (listed []candidate, present finding, err error) {
	present = f.current(ctx)
	listed = f.ladder.survey(ctx, present.target)
	return listed, present, f.with(ctx, func() error {
		f.listed = listed
		return nil
	})
}

// lastListed is the list that the model has seen, or else a new one.
func (f *finder) lastListed(ctx context.Context) (listed []candidate, err error) {
	err = f.with(ctx, func() error {
		listed = f.listed
		return nil
	})
	if err == nil && len(listed) == 0 {
		listed, _, err = f.list(ctx)
	}
	return listed, err
}

// choose makes a daemon the present one. If the choice cannot be stored, it holds for the session and the error says why.
func (f *finder) choose(ctx context.Context, c choice) error {
	return f.with(ctx, func() (err error) {
		f.held = c.target
		if c.scope != forSession {
			if err = f.store.save(ctx, c); err == nil {
				f.held, f.stored = "", c
			}
		}
		f.settle(finding{candidate: candidate{target: c.target}, reason: remembered})
		return err
	})
}

// forget drops the directory's choice and searches again.
func (f *finder) forget(ctx context.Context) (found finding, err error) {
	err = f.with(ctx, func() error {
		if err := f.store.erase(ctx); err != nil {
			return err
		}
		f.held, f.stored = "", choice{}
		f.search(ctx)
		found = f.found
		return nil
	})
	return found, err
}
