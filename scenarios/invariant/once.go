package invariant

import "github.com/seatcheck/seatcheck/scenarios/history"

var invariantOnceAtMostOnce = Invariant{
	ID:       "once-at-most-once",
	Profiles: []string{"once"},
	Holds:    "A task is submitted at most once in a life of a seat. Reports may repeat, but they never disagree.",
	check:    onceAtMostOnce,
}

func onceAtMostOnce(l *life, broken report) {
	submitted := map[string]string{}
	for _, p := range l.prompts {
		for _, name := range p.messages {
			if first := submitted[name]; first != "" && l.Message(name).Kind == history.OnceTask {
				broken(about(p.shown, name), "the task %s was submitted in %s and again in %s", name, first, p.name)
			}
			submitted[name] = p.name
		}
	}
	reported := map[string]string{}
	for _, e := range l.entries {
		if e.Kind != history.Reported {
			continue
		}
		if first := reported[e.Message]; first != "" && first != e.Detail {
			broken(e, "the task %s was reported %s and then %s", e.Message, first, e.Detail)
		}
		reported[e.Message] = e.Detail
	}
}
