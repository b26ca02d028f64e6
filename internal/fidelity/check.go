package fidelity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/seatcheck/seatcheck/internal/realopencode"
)

// A Check compares the fake with real OpenCode, or with recordings of it. The fake
// is this process's own executable, which must act as it when named "opencode".
type Check struct {
	// Real is nil to compare with the recordings, on both lines.
	Real *realopencode.Binary
	// Recordings holds the recordings and the lists of differences.
	Recordings fs.FS
	// Update is a folder in which to save what Real does, or empty.
	Update string

	Catalogue []Case
	// Select picks the cases to play. Nil picks all.
	Select func(Case) bool
	// Progress, if set, is told each result as it comes.
	Progress func(Result)
}

// Run plays the cases. An error means that the check itself could not be made.
func (c Check) Run(ctx context.Context) (*Report, error) {
	listed, err := ReadListed(c.Recordings)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "fidelity-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	fake := filepath.Join(folder, "opencode")
	self, err := os.Executable()
	if err := errors.Join(err, os.Symlink(self, fake)); err != nil {
		return nil, err
	}
	return c.run(ctx, fake, listed)
}

func (c Check) run(ctx context.Context, fake string, listed []Listed) (*Report, error) {
	report := new(Report)
	var results []Result
	for _, line := range []int{1, 2} {
		cases := slices.DeleteFunc(slices.Clone(c.Catalogue), func(one Case) bool {
			return one.Line() != line || c.Select != nil && !c.Select(one)
		})
		if len(cases) == 0 || c.Real != nil && c.Real.Line != line {
			continue
		}
		run := &lineRun{Check: c, fake: fake, listed: listed, report: LineReport{Line: line}}
		if err := run.play(ctx, cases); err != nil {
			return nil, err
		}
		report.Lines, results = append(report.Lines, run.report), append(results, run.report.Cases...)
	}
	if len(results) == 0 {
		return nil, errors.New("no case is selected on that line of OpenCode")
	}
	report.Stale = stale(listed, c.Catalogue, results)
	report.Passed = len(report.Stale) == 0 && !slices.ContainsFunc(report.Lines, LineReport.failed)
	return report, nil
}

// A lineRun is a check on one line.
type lineRun struct {
	Check
	fake     string
	listed   []Listed
	contract *contract // nil with no real server

	mu     sync.Mutex
	report LineReport
}

func (r *lineRun) play(ctx context.Context, cases []Case) error {
	if err := r.identify(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	cores := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, batch := range batches(cases) {
		group.Go(func() error {
			if !batch[0].Slow { // A slow case mostly waits.
				cores <- struct{}{}
				defer func() { <-cores }()
			}
			return r.playBatch(ctx, batch)
		})
	}
	err := group.Wait()
	slices.SortFunc(r.report.Cases, func(a, b Result) int { return cmp.Compare(a.Name, b.Name) })
	slices.Sort(r.report.Breaches)
	r.report.Breaches = slices.Compact(r.report.Breaches)
	return err
}

// identify settles which version the fake plays, and what operations it has gained or lost.
func (r *lineRun) identify(ctx context.Context) error {
	version, operations, err := RecordedOperations(r.Recordings, r.report.Line)
	if err != nil && r.Update == "" {
		return err
	}
	r.report.Recorded, r.report.OpenCode = version, version
	if r.Real == nil {
		return nil
	}
	r.report.OpenCode, r.report.Live = r.Real.Version, true
	if r.contract, err = (side{Binary: *r.Real}).fetchContract(ctx); err != nil {
		return fmt.Errorf("%s: %w", r.Real.Path, err)
	}
	if r.Update != "" {
		r.report.Recorded = r.Real.Version
		return writeRecording(r.Update, operationsName(r.report.Line), r.Real.Version, r.contract.operations)
	}
	r.report.Added, r.report.Removed = r.contract.operations.without(operations), operations.without(r.contract.operations)
	return nil
}

// batches groups the cases that can share a server.
func batches(cases []Case) [][]Case {
	var all [][]Case
	for _, c := range cases {
		i := slices.IndexFunc(all, func(batch []Case) bool {
			return c.sharesServer() && batch[0].sharesServer() && batch[0].Setup == c.Setup
		})
		if i < 0 {
			all = append(all, []Case{c})
		} else {
			all[i] = append(all[i], c)
		}
	}
	return all
}

func (r *lineRun) playBatch(ctx context.Context, batch []Case) error {
	if _, err := exec.LookPath("bun"); err != nil && batch[0].Setup != nil && batch[0].Setup.Bun {
		for _, c := range batch {
			r.add(Result{Name: c.Name, Status: Skipped, Problem: "the fake needs bun on PATH to load a plugin"})
		}
		return nil
	}
	genuine, err := r.genuineTakes(ctx, batch)
	if err != nil {
		return err
	}
	fake := side{Binary: realopencode.Binary{Path: r.fake, Version: r.report.OpenCode, Line: r.report.Line}, fake: true}
	return fake.playAll(ctx, batch, func(c Case, t take) { r.add(r.judge(c, genuine[c.Name], t)) })
}

func (r *lineRun) genuineTakes(ctx context.Context, batch []Case) (map[string]take, error) {
	takes := map[string]take{}
	if r.Real == nil {
		for _, c := range batch {
			_, entries, err := readRecording[entry](r.Recordings, c.Name)
			takes[c.Name] = take{transcript: entries, err: err}
		}
		return takes, nil
	}
	var saving error
	err := side{Binary: *r.Real}.playAll(ctx, batch, func(c Case, t take) {
		takes[c.Name] = t
		if r.Update != "" && t.err == nil {
			saving = errors.Join(saving, writeRecording(r.Update, c.Name, r.Real.Version, t.transcript))
		}
	})
	return takes, errors.Join(err, saving)
}

func (r *lineRun) judge(c Case, genuine, fake take) Result {
	result := Result{Name: c.Name, Status: Passed, Differences: compare(genuine.transcript, fake.transcript)}
	if r.contract != nil {
		breaches, shared := r.contract.validate(genuine.exchanges, fake.exchanges)
		r.mu.Lock()
		r.report.Breaches = append(r.report.Breaches, shared...)
		r.report.Validated += len(fake.exchanges)
		r.mu.Unlock()
		result.Differences = append(result.Differences, breaches...)
	}
	excuse(&result, r.listed)
	switch {
	case genuine.err != nil:
		result.Status, result.Problem = Unfinished, "with real OpenCode: "+genuine.err.Error()
	case fake.err != nil:
		result.Status, result.Problem = Unfinished, "with the fake: "+fake.err.Error()
	case len(genuine.transcript) == 0:
		result.Status, result.Problem = Unfinished, "the case records nothing"
	case len(result.Unlisted()) > 0:
		result.Status = Failed
	}
	return result
}

func (r *lineRun) add(result Result) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.report.Cases = append(r.report.Cases, result)
	if r.Progress != nil {
		r.Progress(result)
	}
}
