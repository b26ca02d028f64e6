package host

import (
	"context"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/connector/internal/turn"
)

// A model call waits for the read of [v1Witness], so that is short.
const (
	witnessTimeout = time.Second
	witnessTries   = 5
)

// A v1Admission is a prompt as its hook showed it. 1.x files a prompt by the time of
// its sending, and keeps no record of when it was stored or which step took it in.
// Events tell both, but only hooks get through while events are late or lost.
type v1Admission struct {
	id string
	// created and admitted are epoch milliseconds. It was stored after admitted.
	created, admitted int64
	// takenBy is the first step that began while it was listed.
	takenBy string
	// lost says that it was still not listed long after its hook.
	lost bool
}

func (t *v1Turn) admit(id string, created int64) {
	t.admissions = remember(t.admissions, &v1Admission{id: id, created: created, admitted: time.Now().UnixMilli()})
}

func (t *v1Turn) admission(id string) v1Admission {
	if i := slices.IndexFunc(t.admissions, func(a *v1Admission) bool { return a.id == id }); i >= 0 {
		return *t.admissions[i]
	}
	return v1Admission{}
}

// takenBy is the step that is known to have taken a prompt in. Events are exact, so they have the last word.
func (t *v1Turn) takenBy(prompt string) string {
	witnessed := t.admission(prompt).takenBy
	if i := t.place(prompt); i >= 0 && (t.prompts[i].taken || slices.Contains(t.steps, witnessed)) {
		return t.prompts[i].takenBy
	}
	return witnessed
}

// unwitnessed lists the prompts that a step could take in without a trace: no event
// has told of them, and a later prompt would be named as that step's parent.
func (t *v1Turn) unwitnessed() (found []*v1Admission) {
	for _, a := range t.admissions {
		if i := t.place(a.id); a.takenBy != "" || a.lost || i >= 0 && t.prompts[i].taken {
			continue
		}
		if slices.ContainsFunc(t.admissions, func(other *v1Admission) bool { return other != a && other.created >= a.created }) {
			found = append(found, a)
		}
	}
	return found
}

// v1Witness runs before each model call. If the events have not told which prompts
// the step takes in, and the stored messages will not, it looks while that still shows.
func v1Witness(ctx context.Context, h *Host, session string) {
	h.mu.Lock()
	t := &h.session(session).v1
	unwitnessed := t.unwitnessed()
	h.mu.Unlock()
	if len(unwitnessed) == 0 {
		return
	}
	for range witnessTries {
		try, cancel := context.WithTimeout(ctx, witnessTimeout)
		page, _, err := h.client.routes.page(try, session, "", pageSize)
		cancel()
		if err == nil {
			h.mu.Lock()
			t.witness(page, unwitnessed)
			h.mu.Unlock()
			return
		}
	}
}

// witness notes which of the prompts are listed as the newest step of the page begins.
func (t *v1Turn) witness(page []message, prompts []*v1Admission) {
	latest := slices.IndexFunc(page, message.isStep)
	// A retry calls the model again for the same step, with no new prompts.
	if latest < 0 || page[latest].completed != 0 || page[latest].id == t.witnessed {
		return
	}
	step := page[latest]
	t.witnessed = step.id
	for _, a := range prompts {
		switch listed := slices.ContainsFunc(page[latest:], func(m message) bool { return m.id == a.id }); {
		case listed && a.admitted <= step.created:
			a.takenBy = step.id
		case !listed:
			a.lost = time.Since(time.UnixMilli(a.admitted)) > clockSlack
		}
	}
}

// annotate adds to stored steps what only hooks and events have told.
func (t *v1Turn) annotate(page []message) {
	for i, m := range page {
		page[i].parentAdmitted = t.admission(m.parent).admitted
		if m.completed == 0 && slices.Contains(t.aborted, m.id) {
			page[i].outcome = turn.Stopped
		}
	}
}
