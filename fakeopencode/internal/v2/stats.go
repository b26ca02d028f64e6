package v2

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/seatcheck/seatcheck/fakeopencode/config"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/api"
	"github.com/seatcheck/seatcheck/fakeopencode/internal/engine"
)

type statistics struct {
	Range      map[string]int64 `json:"range"`
	Sessions   int              `json:"sessions"`
	Subagents  int              `json:"subagents"`
	Prompts    int              `json:"prompts"`
	Tools      toolStatistics   `json:"tools"`
	ActiveDays int              `json:"activeDays"`
	Streak     int              `json:"streak"`
	Activity   []activeDay      `json:"activity"`
	Models     []*modelUse      `json:"models"`
	modelUse

	days   map[string]int
	models map[config.ModelRef]*modelUse
	tools  map[string]*toolUse
}

type activeDay struct {
	Date  string `json:"date"`
	Steps int    `json:"steps"`
}

type modelUse struct {
	Model  *api.ModelRef `json:"model,omitempty"`
	Steps  int           `json:"steps"`
	Tokens api.Tokens    `json:"tokens"`
	Cost   int           `json:"cost"`
}

type toolStatistics struct {
	Mode   string     `json:"mode"`
	Totals *toolUse   `json:"totals,omitempty"`
	Usage  []*toolUse `json:"usage,omitzero"`
}

type toolUse struct {
	Name       string `json:"name,omitempty"`
	Calls      int    `json:"calls"`
	Succeeded  int    `json:"succeeded"`
	Failed     int    `json:"failed"`
	Unfinished int    `json:"unfinished"`
	Median     *int64 `json:"durationP50,omitempty"`
	durations  []int64
}

func (u *modelUse) count(m *engine.Message) {
	u.Steps++
	u.Tokens.Input += m.Tokens.Input
	u.Tokens.Output += m.Tokens.Output
}

func (u *toolUse) count(call *engine.Part) {
	switch u.Calls++; {
	case call.Ended.IsZero():
		u.Unfinished++
		return
	case call.Err != nil:
		u.Failed++
	default:
		u.Succeeded++
	}
	u.durations = append(u.durations, call.Ended.Sub(cmp.Or(call.Ran, call.Started)).Milliseconds())
}

func (d *Dialect) stats(call *api.Call) (any, error) {
	q := queryOf(call)
	// The range is half open, and by default takes in what was made this very millisecond.
	from, to := int64(q.integer("from")), cmp.Or(int64(q.integer("to")), time.Now().UnixMilli()+1)
	mode := cmp.Or(q.enum("tools", "none", "summary", "detail"), "summary")
	zone, err := time.LoadLocation(q.Get("timezone"))
	switch {
	case q.err != nil:
		return nil, q.err
	case err != nil:
		return nil, refuse("Invalid time zone: " + q.Get("timezone"))
	case from >= to:
		return nil, refuse("Stats range must end after it starts")
	}
	stats := &statistics{
		Tools: toolStatistics{Mode: mode, Totals: &toolUse{}},
		days:  map[string]int{}, models: map[config.ModelRef]*modelUse{}, tools: map[string]*toolUse{},
	}
	first := to
	for _, s := range d.Sessions(func(s *engine.Session) bool { return !q.Has("project") || q.Get("project") == projectID(s.Directory) }) {
		counted := slices.DeleteFunc(slices.Clone(s.Messages), func(m *engine.Message) bool {
			copied := stateOf(s).fork != nil && m.Created.Before(s.Created)
			return copied || (!isPrompt(m) && m.Kind != engine.Assistant) || m.Created.UnixMilli() < from || m.Created.UnixMilli() >= to
		})
		if len(counted) > 0 {
			first = min(first, counted[0].Created.UnixMilli())
			stats.countSession(s, counted, zone)
		}
	}
	stats.Range = map[string]int64{"from": cmp.Or(from, first), "to": to}
	stats.listDays()
	stats.listUse()
	return data{Data: stats}, nil
}

func (st *statistics) countSession(s *engine.Session, messages []*engine.Message, zone *time.Location) {
	if s.ParentID == "" {
		st.Sessions++
	} else {
		st.Subagents++
	}
	for _, m := range messages {
		if isPrompt(m) {
			if s.ParentID == "" {
				st.Prompts++
			}
			continue
		}
		st.days[m.Created.In(zone).Format(time.DateOnly)]++
		st.models[m.Model] = cmp.Or(st.models[m.Model], &modelUse{Model: api.RefOf(m.Model)})
		st.count(m)
		st.models[m.Model].count(m)
		for _, call := range m.Parts {
			if call.Kind == engine.Tool {
				st.tools[call.Tool] = cmp.Or(st.tools[call.Tool], &toolUse{Name: call.Tool})
				st.Tools.Totals.count(call)
				st.tools[call.Tool].count(call)
			}
		}
	}
}

func (st *statistics) listDays() {
	st.Activity = api.List(slices.Sorted(maps.Keys(st.days)), func(date string) activeDay { return activeDay{date, st.days[date]} })
	st.ActiveDays = len(st.Activity)
	run, previous := 0, time.Time{}
	for _, active := range st.Activity {
		day, _ := time.Parse(time.DateOnly, active.Date) // It was formatted so.
		if run++; !day.Equal(previous.AddDate(0, 0, 1)) {
			run = 1
		}
		st.Streak, previous = max(st.Streak, run), day
	}
}

func (st *statistics) listUse() {
	st.Models = slices.AppendSeq([]*modelUse{}, maps.Values(st.models))
	slices.SortFunc(st.Models, func(a, b *modelUse) int {
		return cmp.Or(b.Tokens.Input+b.Tokens.Output-a.Tokens.Input-a.Tokens.Output, b.Steps-a.Steps)
	})
	switch st.Tools.Mode {
	case "none":
		st.Tools.Totals = nil
	case "detail":
		st.Tools.Usage = api.List(slices.Sorted(maps.Keys(st.tools)), func(name string) *toolUse {
			use := st.tools[name]
			if slices.Sort(use.durations); len(use.durations) > 0 {
				use.Median = &use.durations[len(use.durations)/2]
			}
			return use
		})
		slices.SortStableFunc(st.Tools.Usage, func(a, b *toolUse) int { return b.Calls - a.Calls })
	}
}
