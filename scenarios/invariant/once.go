package invariant

import "github.com/seatcheck/seatcheck/scenarios/history"

var onceAtMostOnce = Invariant{
	ID:     "once-at-most-once",
	Claims: []string{"once"},
	Says:   "A task is submitted at most once in a life of a seat. Reports may repeat, but they never disagree.",
	check:  inEachLife(checkTasks),
}

func checkTasks(l *life, t *tally) {
	submitted := map[string]string{}
	for _, p := range l.prompts {
		for _, name := range p.messages {
			if l.Message(name).Kind != history.OnceTask {
				continue
			}
			if t.holds(); submitted[name] != "" {
				t.breaks(p.shown, name, "the task %s was submitted in %s and again in %s", name, submitted[name], p.name)
			}
			submitted[name] = p.name
		}
	}
	reported := map[string]string{}
	for _, e := range l.of[history.Reported] {
		if first := reported[e.Message]; first != "" && first != e.Detail {
			t.breaks(e, e.Message, "the task %s was reported %s and then %s", e.Message, first, e.Detail)
		}
		reported[e.Message] = e.Detail
	}
}
